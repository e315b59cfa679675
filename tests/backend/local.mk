# Steps that srun carries out.
test_scripts += tests/backend/srun.t
EXTRA_DIST += tests/backend/container.c tests/backend/lib.sh
