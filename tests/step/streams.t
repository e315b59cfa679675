#!/bin/bash
# Output and input on a node whose disks are full, read-only or stalled.
. "$(dirname "$0")/../lib.sh"
in_cluster -N 1 --cpus 2
in_job -N1 --exclusive

claim "a full disk under a task's file fails the step, and lets the tasks finish"
body() {
    ln -s /dev/full out.1
    exits 1 pxrun -n2 -o out.%t sh -c 'seq 200000 && touch finished.$SLURM_PROCID'
    has 'cannot write to .*out.1: No space left' stderr
    printf '%s\n' finished.* | is finished.0 finished.1
    wc -l <out.0 | is 200000
}
check

claim "so does a FIFO whose reader leaves"
body() {
    mkfifo out.1
    head -n 1 out.1 >first &
    exits 1 pxrun -n2 -o out.%t sh -c 'seq 200000 && touch finished.$SLURM_PROCID'
    has 'cannot write to .*out.1: Broken pipe' stderr
    printf '%s\n' finished.* | is finished.0 finished.1
}
check

claim "a FIFO that nobody opens is named, and a signal ends the wait"
body() {
    mkfifo out.1
    pxrun -n2 -o out.%t touch ran 2>errors &
    eventually has 'wait for .*out.1 to open' errors
    kill $!
    ends 143 $!
    not test -e ran
}
check

claim "output that a stalled FIFO never took fails a step whose tasks end with 0"
body() {
    mkfifo out.0
    sleep 600 <>out.0 &
    pxrun -n1 -o out.%t bash -c 'trap "exit 0" TERM; head -c 100k /dev/zero; touch up; sleep 600 & wait' 2>errors &
    eventually test -e up
    kill $!
    ends 1 $!
    has 'cannot write to .*out.0' errors
}
check

late_reader='[ $SLURM_PROCID = 0 ] || until [ -e go ]; do sleep 0.02; done; cksum'

claim "input that a task reads late waits in the step's TMPDIR, and holds up no other task"
body() {
    seq 3000000 >input
    TMPDIR=$PWD/spool pxrun -n2 sh -c "$late_reader" <input >out &
    eventually has_lines 1 out
    readlink "/proc/$(pgrep -x pxrund-step)"/fd/* | has "$PWD/spool/pxrun-input"
    touch go
    ends 0 $!
    uniq out | is "$(cksum <input)"
}
check

claim "a TMPDIR that hangs holds back the input, and nothing else"
body() {
    seq 3000000 >input
    mkdir hung
    { sh -c "$hold" feed >/dev/null && cat input; } |
        TMPDIR=$PWD/hung pxrun -J reads -n2 sh -c "touch up; $late_reader" >out 2>errors &
    eventually test -e up
    # Nobody serves this file system. Every call waits until the descriptor is closed.
    exec 7<>/dev/fuse
    on n1 mount -ic -t fuse -o fd=7,rootmode=40000,user_id=0,group_id=0 hung "$PWD/hung"
    touch feed
    eventually has 'standard input waits .*TMPDIR does not answer' errors
    pxrun --ranks=reads | has cksum
    exec 7<&-
    touch go
    ends 0 $!
    is "$(cksum <input)" "$(cksum <input)" <out
    on n1 umount -c "$PWD/hung"
}
check

claim "where there is no room, it is held back and arrives whole"
body() {
    seq 3000000 >input
    on n1 mount -t tmpfs -o size=64k small /var/tmp
    TMPDIR=/var/tmp pxrun -n2 sh -c "$late_reader" <input >out 2>errors &
    eventually has 'standard input waits for the slowest task.*No space left' errors
    touch go
    ends 0 $!
    is "$(cksum <input)" "$(cksum <input)" <out
}
check

claim "a /dev/shm that has become read-only stops nothing"
body() {
    pxrun -n1 true
    on n1 mount -o remount,ro /dev/shm
    pxrun -n2 echo fine | is fine fine
    no_files_are_left
}
check

finish
