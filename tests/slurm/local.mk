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
