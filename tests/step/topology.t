#!/bin/bash
# This machine's real devices, which only MPI ranks need, and which are slow to search for.
. "$(dirname "$0")/../lib.sh"
needs mpicc.openmpi
in_cluster -N 1
in_job -N1 --exclusive
build hello hello.c mpicc.openmpi

claim "the agent never searches for devices on its loop, and later step servers need not"
body() {
    for _ in 1 2 3; do
        pxrun --debug-dir=logs -n1 "$scratch/hello" | has 'rank 0 of 1'
    done
    grep -ho 'searching for devices\|devices are known' logs/step.* | sort |
        is 'devices are known' 'devices are known' 'searching for devices'
    cat logs/agent.* | lacks 'devices'
}
check

finish
