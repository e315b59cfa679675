# One make for the whole tree. Each folder lists its own files in local.mk.

# The tree's own headers are found by their paths, so that none hides a system header.
AM_CPPFLAGS = -iquote . -iquote $(top_srcdir) -include config.h \
	-DSYSCONFDIR='"$(sysconfdir)"' -DPKGLIBEXECDIR='"$(pkglibexecdir)"' \
	$(HWLOC_CFLAGS) $(JANSSON_CFLAGS) $(SODIUM_CFLAGS)
AM_CFLAGS = -std=c11 -Wall -Wextra
AM_LDFLAGS = -Wl,--as-needed

noinst_LIBRARIES =
check_PROGRAMS =
EXTRA_PROGRAMS =
TESTS =
CLEANFILES =
EXTRA_DIST = autogen.sh

include common/local.mk
include placement/local.mk
include pmix_server/local.mk
include launcher/local.mk
include launcher/options/local.mk
include launcher/preview/local.mk
include man/local.mk
include tests/local.mk
