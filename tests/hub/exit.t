#!/bin/bash
# The exit status of a step, and what pxrun says when it failed.
. "$(dirname "$0")/../tap.sh"
in_cluster -N 2 --cpus 4
in_job -N2 -n4 --exclusive

claim "a step that succeeds says nothing"
body() {
    exits 0 pxrun true
    cat stdout stderr | is
}
check

claim "a missing program is 127, said once"
body() {
    exits 127 pxrun no-such-program
    has no-such-program stderr
    (($(wc -l <stderr) <= 3))
}
check

claim "one that cannot run is 126"
body() {
    touch plain
    exits 126 pxrun ./plain
    has 'Permission denied' stderr
}
check

claim "a signal is 128 and its number, and beats a lower status"
body() {
    exits 139 pxrun sh -c '[ $SLURM_PROCID = 2 ] && kill -SEGV $$; exit 9'
}
check

claim "-K ends the others, which do not hide the failure"
body() {
    exits 3 pxrun -K sh -c '[ $SLURM_PROCID = 2 ] && exit 3; exec sleep 1000'
    has '(rank|task) 2.*n2.*3' stderr
}
check

claim "-W ends the others that long after the first, and says so"
body() {
    not pxrun -W1 sh -c '[ $SLURM_PROCID = 0 ] || exec sleep 1000' 2>stderr
    has '-W|--wait' stderr
    exits 5 pxrun -W1 sh -c '[ $SLURM_PROCID = 0 ] && exit 5; exec sleep 1000'
}
check

claim "the summary names the first failure, though a later one is higher"
body() {
    exits 9 pxrun sh -c '[ $SLURM_PROCID = 3 ] && echo $$ >first && exit 4
        until [ -s first ] && ! [ -e /proc/$(cat first) ]; do sleep 0.05; done; sleep 0.5; exit 9'
    grep -m1 -E 'rank|task' stderr | has '(rank|task) 3.*n2.*4'
    has 'status 9; likewise ranks (1-2|0,2|0-1)$' stderr
}
check

claim "hundreds of equal failures take a line or two"
body() {
    exits 1 pxrun -O -n400 false
    (($(wc -l <stderr) <= 3))
    has '[0-9]-39[89]' stderr
}
check

claim "a request that the job cannot meet is 1, and starts nothing"
body() {
    exits 1 pxrun -n9 touch ran
    has ntasks stderr
    not test -e ran
}
check

finish
