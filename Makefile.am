# One make for the whole tree. Each folder lists its own files in local.mk.

# The tree's own headers are found by their paths, so that none hides a system header.
AM_CPPFLAGS = -iquote . -iquote $(top_srcdir) -include config.h \
	-DSYSCONFDIR='"$(sysconfdir)"' -DPKGLIBEXECDIR='"$(pkglibexecdir)"' \
	$(HWLOC_CFLAGS) $(JANSSON_CFLAGS) $(SODIUM_CFLAGS)
# `make WERROR=-Werror` is for developers: a newer compiler's warning must not stop a user's build.
AM_CFLAGS = -std=c11 -Wall -Wextra $(WERROR)
AM_LDFLAGS = -Wl,--as-needed $(SITE_LDFLAGS)

noinst_LIBRARIES =
check_PROGRAMS =
EXTRA_PROGRAMS =
TESTS =
CLEANFILES =
EXTRA_DIST = LICENSE README.md autogen.sh docs setup.sh

include common/local.mk
include placement/local.mk
include wire/proto/local.mk
include wire/transport/local.mk
include pmix_server/local.mk
include pmix_server/agent/local.mk
include pmix_server/step/local.mk
include pmix_server/step/plugins/local.mk
include pmix_server/step/plugins/pmi/local.mk
include pmix_server/step/plugins/pmix/local.mk
include pmix_server/helper/local.mk
include launcher/local.mk
include launcher/client/local.mk
include launcher/hub/local.mk
include launcher/slurm/local.mk
include launcher/options/local.mk
include launcher/preview/local.mk
include launcher/each/local.mk
include launcher/front/local.mk
include launcher/records/local.mk
include launcher/inspect/local.mk
include packaging/local.mk
include man/local.mk
include tests/local.mk
include tests/placement/local.mk
include tests/wire/local.mk
include tests/options/local.mk
include tests/slurm/local.mk
include tests/hub/local.mk
include tests/backend/local.mk
include tests/client/local.mk
include tests/each/local.mk
include tests/front/local.mk
include tests/inspect/local.mk
include tests/records/local.mk
include tests/agent/local.mk
include tests/step/local.mk
include tests/mpi/local.mk
include tests/system/local.mk
include tests/bench/local.mk
