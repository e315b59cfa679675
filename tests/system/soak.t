#!/bin/bash
# Many mixed steps under random faults; see programs/soak.py. `make soak` is the long one.
. "$(dirname "$0")/../agent/lib.sh"
needs cc pkg-config nft ss python3
in_cluster -N 7 --cpus 4 --gpus 2
in_job -N7 --exclusive --gpus=14 --no-kill
build_fences
build soak_task soak_task.c cc
steps=${SOAK_STEPS:-400}

# n1 is the parent of n2 and n3. n4 is that of n5 and n6, and n6 that of n7.
export PXRUN_TREE_WIDTH=2 PXRUN_LINGER=600 PXRUN_NODE_TIMEOUT=15

claim_timeout=$((600 + steps)) claim "$steps steps: no false success, lost work, hang, leak or survivor"
body() {
    pxrun true
    ln -s "$(readlink "/proc/$(agent_pid n1)/exe")" "$scratch/pxrund"
    python3 "$programs/soak.py" "$steps" "${SOAK_SEED:-1}" "$scratch" | tee -a "${SOAK_LOG:-/dev/null}"
    pxrun --stop
    eventually no_files_are_left
}
check

finish
