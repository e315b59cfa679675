#!/bin/bash
# Inner steps that wait for each other's outer ones are found, and one is told so.
. "$(dirname "$0")/../lib.sh"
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

# Once that one is cancelled, all the others run.
one_is_told() {
    let_them_call
    eventually has "wait for each other's outer steps" errors
    pxrun --cancel="$(grep -Po -m1 'step \K[0-9]+(?=.*each other)' errors)"
    ends 0 "${clients[@]}"
    grep -cvx 0 statuses | is 1
}

claim "beside a step that claims nothing"
body() {
    pxrun --overlap -N1 -n1 sh -c "$hold" over >monitor &
    eventually has ready monitor
    outer n1 'pxrun -N4 true'
    outer n2 'pxrun -N4 true'
    one_is_told
}
check

claim "where only one rank of each outer step calls"
body() {
    outer n1,n2 'pxrun -N4 true'
    outer n3,n4 'pxrun -N4 true'
    one_is_told
}
check

claim "in a ring of three"
body() {
    outer n1 'pxrun -N1 -wn2 true'
    outer n2 'pxrun -N1 -wn3 true'
    outer n3 'pxrun -N1 -wn1 true'
    one_is_told
}
check

claim "two levels deep, and without pxrun's variables"
body() {
    outer n1 'pxrun -N1 -wn3 pxrun -N1 -wn2 true'
    outer n2 'unset "${!PXRUN_@}"; pxrun -N1 -wn1 true'
    one_is_told
}
check

claim "where the inner steps are lines of lists"
body() {
    echo true >list
    outer n1 'pxrun --each=list -wn2 -J first'
    outer n2 'pxrun --each=list -wn1 -J second'
    let_them_call
    eventually has "wait for each other's outer steps" errors
    pxrun --cancel=first
    ends 0 "${clients[@]}"
    grep -cvx 0 statuses | is 1
}
check

claim "but they run if a caller ends by itself"
body() {
    outer n1 'pxrun -N1 -wn2 true & until [ -e enough ]; do sleep 0.2; done; kill $!'
    outer n2 'pxrun -N1 -wn1 true'
    let_them_call
    eventually has "wait for each other's outer steps" errors
    touch enough
    ends 0 "${clients[@]}"
    is 0 0 <statuses
}
check

finish
