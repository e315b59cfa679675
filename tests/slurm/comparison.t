#!/bin/bash
# A short run of the random comparison with srun. `make check-srun` is the long one.
. "$(dirname "$0")/../tap.sh"
needs python3
obstacle=$("$source_dir/tests/cluster" --check 2>&1) || skip_all "$obstacle"
compare=(python3 -B "$source_dir/tests/slurm/comparison/compare.py")

claim_timeout=200 claim "srun and pxrun differ only as the manual says, in an ordinary job and a heterogeneous one"
body() {
    "${compare[@]}" 0 2 | has '^24 of 24 lines compared, [12][0-9] ran under both, 0 differ unexplained'
}
check

claim_timeout=200 claim "a launcher that changes one variable is found out"
body() {
    wrong() { OTHER=wrong exec "$@"; }
    write_script bin/pxrun wrong "$(command -v pxrun)"
    PATH=$PWD/bin:$PATH exits 1 "${compare[@]}" 0 1
    has "OTHER: srun 'o', pxrun 'wrong'" stdout
}
check

finish
