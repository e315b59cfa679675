#!/bin/bash
# Random lists against a model; see model.py. ROUNDS and FIRST_SEED choose others.
. "$(dirname "$0")/lib.sh"
needs python3
in_cluster -N 3 --cpus 4
in_job -w n1,n2 --exclusive
build journal journal.c cc
rounds=${ROUNDS:-12}

claim_timeout=$((60 + 15 * rounds)) claim "the log, the output and the status agree with what $rounds random lists did"
body() {
    python3 "$source_dir/tests/each/model.py" "$scratch/journal" "$rounds" "${FIRST_SEED:-1}"
}
check

finish
