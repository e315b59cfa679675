#!/bin/bash
# --hang-timeout ends a step that makes no progress, and no other.
. "$(dirname "$0")/../lib.sh"
needs jq python3
in_cluster -N 3 --cpus 2
in_job -N3 --exclusive --no-kill

cc -o buffered -x c - <<'C'
#include <stdio.h>
#include <unistd.h>
int main(void) { for (int i = 0; i < 12; i++, usleep(400000)) puts("buffered"); }
C

claim "the tasks' output is no terminal, and arrives as it was written"
body() {
    seq 1000 >in
    pxrun -N1 -n1 --hang-timeout=1 sh -c '[ -t 1 ] || gzip <in' | gunzip | diff in -
}
check

claim "a hang is ended with 124 and tried again on a spare, and the stacks are shown and recorded"
body() {
    exits 124 pxrun -N2 -n4 --hang-timeout=0:02 --retries=1 --log=log sh -c '
        [ $PXRUN_TRY = 1 ] || exec sleep 600
        [ $SLURM_PROCID = 3 ] && exec perl -e "1 while 1" || exec sleep 600'
    has 'try 1 failed.*for 2 s \(--hang-timeout\), and the stack of rank 3 on n2 stands out; n3 takes the place of n2' stderr
    grep -A1 "the ranks' stacks" stderr | has '^rank 3 on n2'
    jq -r 'select(.end) | "\(.state) \(.status) \(.stacks | test("ranks 0-"))"' log | is 'hung 124 true'{,}
}
check

claim "a step hangs although one of its nodes is through"
body() {
    exits 124 pxrun -N2 -n2 --hang-timeout=0:02 sh -c '[ $SLURM_PROCID = 0 ] || exec sleep 600'
    has '^rank 0 on n1: ended' stderr
}
check

claim "ranks that only exchange heartbeats are hung"
body() {
    exits 124 pxrun -N1 -n1 --hang-timeout=0:02 python3 -c '
import os, socket, time
a, b = socket.socketpair()
while True:
    os.write(a.fileno(), b"x"), os.read(b.fileno(), 1), time.sleep(0.01)'
}
check

claim "every kind of progress counts"
body() {
    local pids=() loop='for i in {1..12}; do sleep 0.4;'
    survives() {
        pxrun -Q --overlap -N2 -n2 --hang-timeout=0:02 "$@" >/dev/null &
        pids+=($!)
    }
    survives bash -c "$loop"' [ $SLURM_PROCID = 0 ] || printf .; done'
    survives bash -c "$loop"' echo $i >>reopened; done'
    survives bash -c "$loop"' (date >detached &); done'
    survives ../buffered
    survives -o own.%t perl -e 'for (1..12) { print "buffered\n"; select(undef, undef, undef, 0.4) }'
    survives python3 -c '
import os, socket, time
talk, file = socket.socketpair(), os.open("rewritten", os.O_WRONLY | os.O_CREAT)
for _ in range(12):
    os.pwrite(file, b"x", 0), time.sleep(0.4)'
    talker() {
        echo "import os, socket, time
talk, kept = socket.socketpair(), open('/dev/shm/kept', 'w', 1)
for _ in range(12):
    $1, time.sleep(0.4)"
    }
    survives python3 -c "$(talker 'kept.write("x\n")')"
    survives -o none python3 -c "$(talker 'print()')"
    survives sh -c '[ $SLURM_PROCID = 1 ] || pxrun --overlap -N1 -n1 -w n3 -o inner.%t bash -c "$0"' "$loop echo; done"
    pxrun --overlap -N1 -n1 --hang-timeout=0:02 head -c 50M /dev/zero | { sleep 5 && wc -c; } | is $((50 << 20))
    ends 0 "${pids[@]}"
    for folder in . /tmp; do # one at a time, since each would see the other's file
        pxrun -N1 -n1 --hang-timeout=0:02 python3 -c "$(talker "open('$folder/closed', 'a').write('x')")"
    done
}
check

claim "time in a suspended job does not count"
body() {
    pxrun -N2 -n2 --hang-timeout=0:02 bash -c 'for i in {1..8}; do echo $i; sleep 0.3; done' >out &
    eventually test -s out
    scontrol suspend "$SLURM_JOB_ID"
    sleep 5
    scontrol resume "$SLURM_JOB_ID"
    ends 0 $!
}
check

finish
