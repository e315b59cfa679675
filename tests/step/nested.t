#!/bin/bash
# Inner steps that wait for each other's outer ones are found, and none is refused that could run.
. "$(dirname "$0")/../lib.sh"
needs python3
in_cluster -N 4 --cpus 1
in_job -N4 --exclusive

# outer NODES SCRIPT: starts a step whose rank 0 runs the script once the file `go` is there.
# Its other ranks end at once. The script's status goes to the file `statuses`.
outer() {
    pxrun -w"$1" -N"$(scontrol show hostnames "$1" | wc -l)" bash -c \
        "[ \$SLURM_PROCID = 0 ] || exit 0; $hold; $2; echo \$? >>statuses" go >>out 2>>errors &
    clients+=($!)
}

let_them_call() {
    eventually has_lines "${#clients[@]}" out
    touch go
}

one_is_refused() {
    let_them_call
    ends 0 "${clients[@]}"
    grep -cvx 0 statuses | is 1
    has 'can never start' errors
}

claim "beside a step that claims nothing"
body() {
    pxrun --overlap -N1 -n1 sh -c "$hold" over >monitor &
    eventually has ready monitor
    outer n1 'pxrun -N4 true'
    outer n2 'pxrun -N4 true'
    one_is_refused
}
check

claim "where only one rank of each outer step calls"
body() {
    outer n1,n2 'pxrun -N4 true'
    outer n3,n4 'pxrun -N4 true'
    one_is_refused
}
check

claim "in a ring of three, through a pipe, a substitution and Python"
body() {
    outer n1 'set -o pipefail; pxrun -N1 -wn2 true | cat'
    outer n2 'x=$(pxrun -N1 -wn3 true)'
    outer n3 "python3 -c 'import subprocess; subprocess.run([\"pxrun\", \"-N1\", \"-wn1\", \"true\"], capture_output=False, check=True)'"
    one_is_refused
}
check

claim "two levels deep, and without pxrun's variables"
body() {
    outer n1 'pxrun -N1 -wn3 pxrun -N1 -wn2 true'
    outer n2 'unset "${!PXRUN_@}"; pxrun -N1 -wn1 true'
    one_is_refused
}
check

claim "where the inner steps are lines of lists"
body() {
    echo true >list
    outer n1 'pxrun --each=list -wn2'
    outer n2 'pxrun --each=list -wn1'
    one_is_refused
}
check

claim "where each calls pxrun several times at once"
body() {
    outer n1 'seq 2 | xargs -P2 -n1 pxrun -N1 -wn2 true'
    outer n2 'pxrun -N1 -wn1 true & pxrun -N1 -wn1 true & wait'
    let_them_call
    ends 0 "${clients[@]}"
    has 'can never start' errors
}
check

claim "none is refused while a caller has a timeout, or does something else meanwhile"
body() {
    outer n1 'timeout 600 pxrun -N1 -wn2 true & echo $! >timeout; wait'
    outer n2 'pxrun -N1 -wn1 true'
    outer n3 'pxrun -N1 -wn4 true & until [ -e enough ]; do sleep 0.2; done; kill $!'
    outer n4 'pxrun -N1 -wn3 true'
    let_them_call
    eventually has 'may yet end by itself' errors
    kill "$(<timeout)"
    touch enough
    ends 0 "${clients[@]}"
    is 0 0 0 0 <statuses
    lacks 'can never start' errors
}
check

finish
