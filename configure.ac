AC_PREREQ([2.69])
AC_INIT([pxrun], [0.2.0])
AC_CONFIG_SRCDIR([launcher/main.c])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_HEADERS([config.h])
AC_REQUIRE_AUX_FILE([tap-driver.sh])
AM_INIT_AUTOMAKE([foreign nostdinc subdir-objects tar-ustar -Wall])
AM_SILENT_RULES([yes])

AC_PROG_CC
AC_USE_SYSTEM_EXTENSIONS
AM_PROG_AR
AC_SUBST([ARFLAGS], [cr])
AC_PROG_RANLIB
AC_PROG_AWK
m4_ifndef([PKG_PROG_PKG_CONFIG], [m4_fatal([pkg-config is missing: install pkgconf])])
PKG_PROG_PKG_CONFIG
AS_IF([test -z "$PKG_CONFIG"], [AC_MSG_ERROR([pkg-config is missing: install pkgconf])])

dnl What the C libraries of RHEL 8 and SLES 15 lack, or keep elsewhere.
AC_SEARCH_LIBS([dlsym], [dl])
AC_SEARCH_LIBS([pthread_create], [pthread])
AC_CHECK_DECL([SYS_pidfd_open], [],
    [AC_DEFINE([SYS_pidfd_open], [434], [The same on all architectures.])],
    [#include <sys/syscall.h>])

dnl PXRUN_WITH(PACKAGE, VARIABLE): --with-PACKAGE=DIR uses the one installed there, at run time too.
dnl The later of two calls comes first in every search path.
AC_DEFUN([PXRUN_WITH], [
    AC_ARG_WITH([$1], [AS_HELP_STRING([--with-$1=DIR], [use the $1 that is installed in DIR])])
    AS_CASE([$with_$1], [''|yes], [], [no], [AC_MSG_ERROR([pxrun needs $1])], [
        site_lib=
        for dir in "$with_$1"/lib "$with_$1"/lib64 "$with_$1"/lib/*-linux-*; do
            test -f "$dir/lib$1.so" && site_lib=`cd "$dir" && pwd` && break
        done
        test -n "$site_lib" || AC_MSG_ERROR([there is no lib/lib$1.so in $with_$1])
        $1_lib=$site_lib
        AS_IF([test ! -f "$site_lib/pkgconfig/$1.pc"], [
            test -n "$$2_CFLAGS" || test -f "$with_$1/include/$1.h" ||
                AC_MSG_ERROR([there is no include/$1.h in $with_$1; set $2_CFLAGS to find it])
            : ${$2_CFLAGS:=-I`cd "$with_$1/include" && pwd`}
            $2_LIBS=-l$1
        ])
        export PKG_CONFIG_PATH="$site_lib/pkgconfig${PKG_CONFIG_PATH:+:$PKG_CONFIG_PATH}"
        SITE_LDFLAGS="-L$site_lib -Wl,-rpath,$site_lib $SITE_LDFLAGS"
    ])
])

dnl PXRUN_MISSING(WHAT, DEBIAN, FEDORA): everything that is missing is named at once, below.
AC_DEFUN([PXRUN_MISSING], [missing="$missing
  $1 (Debian: $2, Fedora: $3)"])

missing=
SITE_LDFLAGS=
pmix_lib=`$PKG_CONFIG --variable=libdir pmix 2>/dev/null`
PXRUN_WITH([pmix], [PMIX])
PXRUN_WITH([hwloc], [HWLOC])
AC_SUBST([SITE_LDFLAGS])

PKG_CHECK_MODULES([PMIX], [pmix >= 4.2], [],
    [PXRUN_MISSING([OpenPMIx 4.2 or later], [libpmix-dev], [pmix-devel])])
PKG_CHECK_MODULES([HWLOC], [hwloc >= 2.1], [],
    [PXRUN_MISSING([hwloc 2.1 or later], [libhwloc-dev], [hwloc-devel])])
PKG_CHECK_MODULES([JANSSON], [jansson >= 2.11], [],
    [PXRUN_MISSING([Jansson 2.11 or later], [libjansson-dev], [jansson-devel])])
PKG_CHECK_MODULES([SODIUM], [libsodium >= 1.0.14], [],
    [PXRUN_MISSING([libsodium 1.0.14 or later], [libsodium-dev], [libsodium-devel])])

AC_CHECK_HEADER([ev.h], [AC_CHECK_LIB([ev], [ev_run], [EV_LIBS=-lev])])
AS_IF([test -z "$EV_LIBS"], [PXRUN_MISSING([libev], [libev-dev], [libev-devel])])
AC_SUBST([EV_LIBS])

dnl libev exports some of libevent's names, and libpmix would call those. So pxrund links libevent
dnl ahead of libev, and it must be the very libevent that libpmix was built with.
AC_MSG_CHECKING([which libevent libpmix uses])
libevent=`ldd "$pmix_lib/libpmix.so" 2>/dev/null |
    $AWK '$1 ~ /^libevent(_core)?-/ && $3 ~ /^\// { print $3; exit }'`
AC_MSG_RESULT([${libevent:-unknown}])
AS_CASE([$libevent],
    [''], [PKG_CHECK_MODULES([EVENT], [libevent_core], [],
               [PXRUN_MISSING([libevent], [libevent-dev], [libevent-devel])])],
    [/lib*|/usr/lib*], [EVENT_LIBS=$libevent],
    [EVENT_LIBS="$libevent -Wl,-rpath,`AS_DIRNAME([$libevent])`"])

AS_IF([test -n "$missing"], [AC_MSG_ERROR([these libraries are missing:$missing
Install them, or name your own with --with-pmix, --with-hwloc or PKG_CONFIG_PATH.
RHEL 8 and 9, SLES 15 and Ubuntu 22.04 have an older OpenPMIx: README.md says how to get one.])])

dnl A user's modules must not change the libraries under pxrun, and the agents run without the
dnl user's LD_LIBRARY_PATH. So the programs name the folders of all libraries that are not the
dnl system's, in an RPATH, which is searched first. That flag comes last, to outrank pmix.pc's.
AC_MSG_CHECKING([which library folders to record])
saved_LIBS=$LIBS
LIBS="$SITE_LDFLAGS -Wl,--no-as-needed $PMIX_LIBS $HWLOC_LIBS $JANSSON_LIBS $SODIUM_LIBS $EV_LIBS $LIBS"
library_folders=
AC_LINK_IFELSE([AC_LANG_PROGRAM([], [])], [
    library_folders=`ldd ./conftest$EXEEXT | $AWK '$3 ~ /^\// && $3 !~ /^(\/usr)?\/lib/ {
        sub(/\/[[^\/]]*$/, "", $3); if (!seen[[$3]]++) print $3 }'`])
AC_MSG_RESULT([${library_folders:-none}])
LIBS="$saved_LIBS -Wl,--disable-new-dtags"
for dir in $library_folders; do
    SITE_LDFLAGS="$SITE_LDFLAGS -Wl,-rpath,$dir"
done

dnl The helper that srun starts must also run inside a container's image.
AC_MSG_CHECKING([whether programs can be linked statically])
saved_LDFLAGS=$LDFLAGS
saved_LIBS=$LIBS
LDFLAGS="$LDFLAGS -static"
LIBS=
AC_LINK_IFELSE([AC_LANG_PROGRAM([], [])], [STATIC_LDFLAGS=-static; AC_MSG_RESULT([yes])], [
    AC_MSG_RESULT([no])
    AC_MSG_WARN([no static C library (glibc-static): a container's image will need a C library as new as this one])])
LDFLAGS=$saved_LDFLAGS
LIBS=$saved_LIBS
AC_SUBST([STATIC_LDFLAGS])

dnl Loading these libraries costs a small step more than all that the command does with them, so it
dnl takes the few functions that it needs from their archives, where those exist.
AC_ARG_ENABLE([static-command], [AS_HELP_STRING([--disable-static-command],
    [link the pxrun command with shared libraries only; each step then takes longer])])
dnl PXRUN_COMMAND_LIBRARY(NAME, FUNCTION, SHARED_LIBS)
AC_DEFUN([PXRUN_COMMAND_LIBRARY], [
    AC_MSG_CHECKING([how the command links lib$1])
    saved_LIBS=$LIBS
    archive="-Wl,-Bstatic -l$1 -Wl,-Bdynamic"
    LIBS="$SITE_LDFLAGS $archive $3 -lm $LIBS"
    linked=$3
    AS_IF([test "$enable_static_command" != no],
        [AC_LINK_IFELSE([AC_LANG_CALL([], [$2])], [linked="$archive $3"])])
    AC_MSG_RESULT([$linked])
    COMMAND_LIBS="$COMMAND_LIBS $linked"
    LIBS=$saved_LIBS
])
COMMAND_LIBS=
PXRUN_COMMAND_LIBRARY([hwloc], [hwloc_bitmap_alloc], [$HWLOC_LIBS])
PXRUN_COMMAND_LIBRARY([jansson], [json_pack], [$JANSSON_LIBS])
PXRUN_COMMAND_LIBRARY([sodium], [crypto_generichash], [$SODIUM_LIBS])
PXRUN_COMMAND_LIBRARY([ev], [ev_run], [$EV_LIBS])
AC_SUBST([COMMAND_LIBS], ["$COMMAND_LIBS -lm"])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
