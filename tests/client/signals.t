#!/bin/bash
# Signals to pxrun and to the job, and time limits.
. "$(dirname "$0")/../tap.sh"
in_cluster -N 2 --cpus 4
in_job -N2 -n4 --exclusive

# Starts four listeners as $step. A background command would otherwise ignore INT and QUIT.
start_listeners() {
    env --default-signal pxrun "$@" "$source_dir/tests/client/listener" 2>stderr &
    step=$!
    eventually ls ready.{0..3}
}

all_have_got() {
    grep -lx "$1" got.{0..3} | is got.{0..3}
}

# Each task has got exactly these signals.
each_got() {
    local rank
    for rank in 0 1 2 3; do is "$@" <"got.$rank"; done
}

claim "USR1 and USR2 reach every task once, and end nothing"
body() {
    start_listeners --kill-wait=0
    for signal in USR1 USR2; do
        kill -"$signal" $step
        eventually all_have_got "$signal"
    done
    touch end
    wait $step
    each_got USR1 USR2
}
check

for signal in TERM HUP QUIT; do
    claim "$signal reaches every task, and those that stay are killed"
    body() {
        start_listeners --kill-wait=1
        kill -"$signal" $step
        ends 137 $step
        each_got "$signal"
    }
    check
done

claim "tasks that end in time after TERM are not killed, and their 0 is no success"
body() {
    start_listeners --kill-wait=600
    kill -TERM $step
    eventually all_have_got TERM
    touch end
    ends 143 $step
}
check

claim "a program under a wrapper script has that time too"
body() {
    save_on_term() {
        trap 'sleep 0.5; echo saved; exit' TERM
        echo ready
        while :; do sleep 0.02; done
    }
    write_script app save_on_term
    pxrun -n1 -N1 --kill-wait=600 sh -c './app; echo after' >out &
    eventually has ready out
    kill -TERM $!
    ends 143 $!
    is ready saved <out
}
check

claim "one INT reports on the tasks and leaves them alone"
body() {
    start_listeners
    kill -INT $step
    eventually has running stderr
    touch end
    wait $step
    find . -name 'got.*' | is
}
check

claim "with --quit-on-interrupt, one INT ends the step"
body() {
    start_listeners --quit-on-interrupt --kill-wait=0
    kill -INT $step
    ends 137 $step
}
check

claim "with -X, INT goes to the tasks"
body() {
    start_listeners -X
    kill -INT $step
    eventually all_have_got INT
    touch end
    wait $step
    each_got INT
}
check

claim "--ignore-signals keeps a signal from the tasks"
body() {
    start_listeners --ignore-signals=TERM,USR1 --kill-wait=0
    kill -TERM $step
    kill -USR1 $step
    kill -USR2 $step
    eventually all_have_got USR2
    touch end
    wait $step
    each_got USR2
}
check

claim "scancel --signal reaches every task once, and ends nothing"
body() {
    start_listeners --kill-wait=0
    for signal in USR1 HUP USR2; do
        scancel --signal="$signal" "$SLURM_JOB_ID"
        eventually all_have_got "$signal"
    done
    touch end
    wait $step
    each_got USR1 HUP USR2
}
check

claim "-t ends the step, and says why"
body() {
    exits 143 pxrun -t 0:01 sleep 1000
    has 'time limit' stderr
}
check

finish
