#!/bin/bash
# Many mixed steps with random kills. SOAK_STEPS=10000 makes it the long one; SOAK_SEED varies it.
. "$(dirname "$0")/lib.sh"
needs cc pkg-config ss python3
in_cluster -N 2 --cpus 4 --gpus 2
in_job -N2 --exclusive --gpus=4
build_pmix_cases
steps=${SOAK_STEPS:-400}

claim_timeout=$((120 + steps / 5)) claim "$steps steps end with no hang, no leak and nothing claimed"
body() {
    pxrun --linger=600 true
    DAEMONS="$(hub_pid) $(agent_pid n1) $(agent_pid n2)" \
        python3 "$programs/soak.py" "$steps" "${SOAK_SEED:-1}" "$scratch/pmix"
    no_files_are_left
    exits 1 pgrep -P "$(agent_pid n1),$(agent_pid n2)"
}
check

finish
