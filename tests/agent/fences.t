#!/bin/bash
# Fences with data, and what the hub hears of a step, in a tree of three levels.
. "$(dirname "$0")/lib.sh"
needs cc jq pkg-config nft ss
in_cluster -N 8 --cpus 2
in_job -N8 --exclusive
build_fences

# The hub's children are n1 and n5.
export PXRUN_TREE_WIDTH=2 PXRUN_PORT_RANGE=7700-7700

for bytes in 10 500 20000; do
    claim "fences in a row, and two at a time, bring each rank all data of $bytes bytes"
    body() {
        pxrun -n16 ../fences in-a-row "$bytes" 5
        pxrun -n16 ../fences overlapping "$bytes" 5
    }
    check
done

claim "so they do on one node, on two, on scattered ones, and where one rank gives everything"
body() {
    pxrun -N1 -n2 ../fences in-a-row 300000 2
    pxrun -N2 -n3 ../fences in-a-row 300000 2
    pxrun -w n1,n3,n4,n7 -N4 -n8 -m cyclic ../fences overlapping 300000 2
    pxrun -n8 ../fences one-gives 300000
}
check

for meeting in fence:10 fence:300000 group:10; do
    kind=${meeting%:*} bytes=${meeting#*:}
    claim "after a $kind of two steps, each rank's $bytes bytes are its own, on shared nodes too"
    body() {
        local others
        for others in 'n[5-8]' 'n[3-6]' 'n[1-4]'; do
            rm -f side-?
            pxrun -N4 -n4 -c1 -w 'n[1-4]' ../fences "$kind-of-steps" "$bytes" &
            pxrun -N4 -n4 -c1 -w "$others" ../fences "$kind-of-steps" "$bytes"
            ends 0 $!
        done
    }
    check
done

claim "a PMI barrier goes round the ring only with much data"
body() {
    build pmi2 pmi2_client.c cc -lpmi2
    pxrun --stop
    pxrun --debug-dir=logs --linger=60 -O -n320 ../pmi2 | cut -d' ' -f1,2 | sort -n |
        diff - <(seq 0 319 | awk '{ print $1 "/320 from;" ($1 + 1) % 320 "=" }')
    lacks AGENT_RING logs/hub.*
    pxrun -O -n96 ../pmi2 give 1000
    pxrun --stop
    has AGENT_RING logs/hub.*
}
check

# The bridge's own device is the login node's, and each vN receives what node N sends.
traffic() {
    awk '$1 == "br0:" { print "login", $2; print "login", $10 } $1 ~ /^v[0-9]+:$/ { print $1, $2 }' /proc/net/dev
}

claim "each node sends a fence's data once, and the login node's link carries none of it"
body() {
    pxrun true
    traffic >before
    pxrun -n8 ../fences in-a-row $((1 << 20))
    traffic | paste - before | awk '{ printf "%s %.0f\n", $1, ($2 - $4) / (8 * 2^20) }' |
        is 'login 0'{,} v{1..8}': 1'
}
check

claim "the hub gets the nodes' reports, arrivals and ends from its children alone"
body() {
    pxrun --stop
    pxrun --debug-dir=logs -n16 ../fences in-a-row 20000
    pxrun --stop
    grep -h 'from child: ' logs/hub.* >heard
    has AGENT_REPORTS heard
    has 'AGENT_PROGRESS.* fences\[1\]' heard
    lacks 'AGENT_REPORT |CALL_COLLECTIVE|NODE_(JOINED|ENDS|DONE|INPUT_STORED)' heard
}
check

claim "so it does the ranks' processes, and an inner command gets them in one message"
body() {
    pxrun --stop
    pxrun --debug-dir=logs -J outer -n16 sh -c "$hold" go >out &
    eventually has_lines 16 out
    pxrun --overlap -N1 -n1 pxrun --ranks=outer,json | jq '[.ranks[].pid | select(. > 0)] | length' | is 16
    touch go
    ends 0 $!
    pxrun --stop
    has 'from child: AGENT_PROGRESS.* answers\[4\]' logs/hub.*
    lacks 'from child: NODE_INSPECTED' logs/hub.*
    (($(grep -c TUNNEL_DOWN logs/hub.*) < 8))
}
check

claim "a rank that fails among clean ends is named"
body() {
    exits 3 pxrun -n16 sh -c 'exit $((SLURM_PROCID == 7 ? 3 : 0))'
    has 'rank 7 on n4 exited with status 3' stderr
}
check

claim "a node that is done is given to the next step while its subtree still runs"
body() {
    pxrun -N4 -w 'n[1-4]' sh -c "[ \$SLURMD_NODENAME = n4 ] && exit; $hold" go >out &
    eventually has_lines 3 out
    pxrun -Q -N1 -wn4 hostname | is n4
    touch go
    ends 0 $!
}
check

has_ring() {
    find "/proc/$(agent_pid "$1")/fd" -lname '*pxrun-fence*' | grep -q .
}

# Starts a step whose fence is stuck, since n3 cannot dial n4 for its data.
start_stuck_fence() {
    pxrun -n8 ../fences on-cue 20000 >out 2>stderr &
    eventually has_lines 8 out
    filter n4 'tcp flags syn tcp dport 7700 drop'
    trap 'reconnect n4' EXIT
    touch go
    eventually has_ring n3
}

claim "a fence waits for a node that cannot be dialled for a while"
body() {
    start_stuck_fence
    reconnect n4
    ends 0 $!
    for node in n{1..8}; do eventually not has_ring "$node"; done
}
check

claim "an agent that dies in the middle of a fence is named, and no rank complains"
body() {
    start_stuck_fence
    kill -KILL "$(agent_pid n7)"
    ends 1 $!
    has 'lost the agent on n7' stderr
    lacks PMIx stderr
    reconnect n4
    pxrun -n8 ../fences in-a-row 20000
}
check

claim "a fence that can never reach a node names its address, its port and --port-range"
body() {
    pxrun --stop
    PXRUN_NODE_TIMEOUT=2 start_stuck_fence
    ends 1 $!
    has 'on n3: .*cannot reach .* 10\.77\.1\.5, port 7700 .*--port-range' stderr
}
check

finish
