noinst_LIBRARIES += common/libcommon.a
common_libcommon_a_SOURCES = \
	common/buffer.c common/buffer.h \
	common/environment.c common/environment.h \
	common/error.c common/error.h \
	common/filename.c common/filename.h \
	common/hostlist.c common/hostlist.h \
	common/limits.h \
	common/log.c common/log.h \
	common/loop.c common/loop.h \
	common/memory.c common/memory.h \
	common/nonblocking.c common/nonblocking.h \
	common/number.c common/number.h \
	common/own_programs.c common/own_programs.h \
	common/process.c common/process.h \
	common/runner.c common/runner.h \
	common/slurm_syntax.c common/slurm_syntax.h \
	common/strings.c common/strings.h \
	common/tail.c common/tail.h
