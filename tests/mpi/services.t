#!/bin/bash
# PMIx's events, queries and signals.
. "$(dirname "$0")/../lib.sh"
needs cc pkg-config
in_cluster -N 3 --topology "$source_dir/tests/mpi/two-nics.xml"
in_job -N3 --exclusive
read -ra flags <<<"${FLAGS_FOR_PMIX:-$(pkg-config --cflags --libs pmix)}"
build client pmix_services.c cc -pthread "${flags[@]}"

claim "an event reaches its range, once: a node, one rank, or the step"
body() {
    pxrun -N3 --ntasks-per-node=2 ../client ranges | sort | is \
        "ranges 1: all from 0" "ranges 1: node from 0" "ranges "{2,3,4,5}": all from 0" \
        "ranges 5: you from 0"
}
check

claim "the session's event reaches a child but no stranger, and the parent hears of the child's end"
body() {
    pxrun -N1 -n1 -c1 -w n3 ../client child >stranger &
    stranger=$!
    eventually steps_are running 1
    exits 3 pxrun -n1 -c1 ../client parent
    is "child 0: hello from 0" "parent 0: ended with 3" < <(sort stdout)
    kill $stranger
    ends 143 $stranger
    is <stranger
}
check

claim "under -K0 all ranks hear of a death, also under a wrapper, and the status shows it"
body() {
    for backend in agents srun; do
        exits 137 pxrun --backend=$backend -K0 -N2 -n4 ../client death
        is "death "{0,1,2}": rank 3 ended with 137" < <(sort stdout)
    done
    exits 137 pxrun -K0 -N1 -n2 sh -c '../client death || { until [ -s stdout ]; do sleep 0.05; done; exit 137; }'
    has '^death 0: rank 1' stdout
}
check

claim "a rank signals another, or all, through both back ends"
body() {
    for backend in agents srun; do
        pxrun --backend=$backend -N2 -n3 ../client signals | sort |
            is {0,1}" got USR2" "2 got USR"{1,2}
    done
}
check

claim "a parent goes on after it has killed its children, whose end the status shows"
body() {
    exits 137 pxrun -n1 -c1 ../client dismiss
    is "dismiss 0: ended with 137" <stdout
    lacks 'remaining task' stderr
}
check

claim "parents and children know of each other on every node, without connecting"
body() {
    pxrun -N3 -n3 -c1 ../client family | sort | is "children: 1" "parents: 3"
}
check

claim "a spawn changes variables as told, and fails if it requires a mapping"
body() {
    SEARCH=old exits 0 pxrun -n1 -c1 ../client directives
    is new:old <stdout
    has 'spawns with pmix.mapby, which pxrun does not obey' stderr
}
check

claim "the process table has each rank's host, program and process"
body() {
    pxrun -N2 -w n1,n2 -n3 -m cyclic ../client tables >out
    mapfile -t pids < <(grep ^self out | sort | cut -d' ' -f3)
    grep -v ^self out | is \
        "pmix.qry.ptable 0 n1 ../client ${pids[0]}" "pmix.qry.ptable 1 n2 ../client ${pids[1]}" \
        "pmix.qry.ptable 2 n1 ../client ${pids[2]}" \
        "pmix.qry.lptable 0 n1 ../client ${pids[0]}" "pmix.qry.lptable 2 n1 ../client ${pids[2]}"
}
check

claim "queries tell of the job, its steps and the node"
body() {
    exits 3 pxrun -n1 -c1 ../client queries
    is "11 slots" "3 nodes" "child 0: bye from 0" "has a NIC: 1" "runs ../client queries" \
        "spawns by host: 1" < <(sort stdout)
}
check

claim "queries tell of process sets and groups, on every node"
body() {
    pxrun -N2 -n2 ../client sets | is "1 set, solver, of rank 1; group team of 2"{,}
}
check

claim "under --no-kill the ranks of a lost node are an event"
body() {
    pxrun --no-kill -K0 -N2 -w n1,n3 -n2 ../client death by-node >out &
    eventually has ready out
    kill -KILL "$(pgrep -P "$(agent_pid n3)" -x pxrund-step)"
    ends 1 $!
    has '^death 0: rank 1' out
}
check

finish
