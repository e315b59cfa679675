#!/bin/bash
# Lists in a job that has a bad node.
. "$(dirname "$0")/lib.sh"
in_cluster -N 4 --cpus 2
in_job -N4 --ntasks-per-node=2 --exclusive

claim "a node where line after line fails is set aside"
body() {
    seq 100 >list
    exits 0 pxrun --each=list --retries=1 --log=log sh -c '[ $(hostname) != n2 ] && sleep 0.05'
    grep -c 'is set aside' stderr | is 1
    has 'node n2 is set aside' stderr
    (($(ends_in log .state | grep -c failed) < 20))
}
check

claim "no node is blamed for lines that fail everywhere"
body() {
    seq 100 >list
    exits 1 pxrun --each=list false
    has '0 of 100 lines ok, 100 failed' stderr
    lacks 'set aside' stderr
}
check

claim "a bad node is found among lines that have several nodes too"
body() {
    seq 60 >list
    exits 0 pxrun --each=list -N2 -n4 --retries=1 --log=log sh -c '[ $(hostname) != n2 ] && sleep 0.05'
    grep -c 'set aside' stderr | is 1
    scontrol show hostnames "$(grep -Po 'nodes? \K\S+(?= (is|are) set aside)' stderr)" | has '^n2$'
    (($(ends_in log .state | grep -c failed) < 20))
}
check

claim "no node is blamed for lines of several nodes that fail everywhere"
body() {
    local nodes
    seq 40 >list
    for nodes in 2 3 4; do
        exits 1 pxrun --each=list -N$nodes false
        has '0 of 40 lines ok, 40 failed' stderr
        lacks 'set aside' stderr
    done
}
check

finish
