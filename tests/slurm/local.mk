test_scripts += tests/slurm/agents.t tests/slurm/components.t tests/slurm/cores.t \
	tests/slurm/default.t tests/slurm/firewall.t tests/slurm/gpus.t tests/slurm/nested.t
EXTRA_DIST += tests/slurm/lib.sh

test_programs += tests/slurm/adapter
tests_slurm_adapter_LDADD = $(test_libraries)

fuzzers += tests/slurm/fuzz_scontrol
tests_slurm_fuzz_scontrol_LDADD = $(fuzz_libraries)
EXTRA_DIST += tests/slurm/fuzz_scontrol.seeds

test_programs += tests/slurm/task_step_line
tests_slurm_task_step_line_LDADD = $(placement_test_libraries)
test_scripts += tests/slurm/first_day.t

test_scripts += tests/slurm/comparison.t
EXTRA_DIST += tests/slurm/comparison/compare.py tests/slurm/comparison/generate.py \
	tests/slurm/comparison/listed.py tests/slurm/comparison/outcome.py
# 3,000 lines.
COMPARE_SEED = 100
COMPARE_JOBS = 250
.PHONY: check-srun
check-srun: all
	PATH='$(abs_top_builddir)/launcher':"$$PATH" python3 -B \
		$(top_srcdir)/tests/slurm/comparison/compare.py $(COMPARE_SEED) $(COMPARE_JOBS)
