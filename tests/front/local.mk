test_scripts += tests/front/login.t tests/front/packages.t tests/front/srun_name.t
EXTRA_DIST += tests/front/conda.t tests/front/modules.sh \
	tests/front/clients/parsl_job.py tests/front/clients/submitit_job.py

.PHONY: check-clients
check-clients: all
	BUILD_DIR='$(abs_top_builddir)' bash $(top_srcdir)/tests/front/conda.t

test_scripts += tests/front/selftest.t
EXTRA_DIST += tests/front/fake_cuda.c
