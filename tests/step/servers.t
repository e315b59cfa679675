#!/bin/bash
# Step servers are used again, and still no step depends on another.
. "$(dirname "$0")/../lib.sh"
in_cluster -N 1 --cpus 4
in_job -N1 --exclusive

server_of_next_step() {
    pxrun -n1 sh -c 'echo $PPID'
}

claim "a step's directory, limits, umask, TMPDIR and variables are its own, not the first one's"
body() {
    world() {
        echo "$PWD $(ulimit -Sn) $(ulimit -Ss) $(ulimit -Sc) $(umask) $(nice) $TMPDIR ${FIRST-unset}"
    }
    write_script world world
    mkdir first second
    (
        cd first
        ulimit -Sn 100 -Ss 1000 -Sc 7
        umask 077
        FIRST=1 TMPDIR=$PWD/tmp nice -n 7 pxrun -n1 ../world >../first.out
    )
    is "$PWD/first 100 1000 7 0077 $(nice) $PWD/first/tmp 1" <first.out
    rm -r first
    cd second
    ulimit -Sn 200 -Ss 2000
    umask 002
    pxrun -n1 ../world | is "$(srun --overlap -n1 ../world </dev/null)"
}
check

claim "one server serves step after step, and gathers no descriptors"
body() {
    round() {
        echo input | pxrun -n2 -l -o out.%t -e errors cat
        pxrun -n1 -u --task-prolog=/bin/true --task-epilog=/bin/true true
        pxrun -n2 -i out.0 cat
        exits 127 pxrun -n2 ./missing
    } >/dev/null
    idle_state() {
        local server
        server=$(pgrep -x pxrund-idle) || return
        echo "$server" "$(find "/proc/$server/fd" -mindepth 1 | wc -l)" >"$1"
    }
    # An idle server leaves after some seconds, which a loaded machine may let pass.
    rounds_agree() {
        round
        eventually idle_state before
        round
        eventually idle_state after
        diff before after >&2
    }
    eventually rounds_agree
}
check

claim "a signal that reaches an idle server is not for its next step"
body() {
    signalled_server_serves() {
        local server
        server=$(server_of_next_step)
        eventually has pxrund-idle "/proc/$server/comm"
        kill -CONT "$server"
        kill -TERM "$server"
        server_of_next_step | is "$server"
    }
    eventually signalled_server_serves
    exits 143 pxrun -n1 -t 0:01 sleep 600
}
check

claim "an idle server that is killed is not missed"
body() {
    server=$(server_of_next_step)
    kill -KILL "$server"
    eventually not test -e "/proc/$server"
    pxrun -n1 echo fine | is fine
}
check

claim "a server whose step had to be killed serves no other"
body() {
    exits 3 pxrun -K -n2 sh -c 'echo $PPID >server; [ $SLURM_PROCID = 0 ] && exit 3; exec sleep 600'
    eventually is_gone "$(<server)"
}
check

claim "a server's crash reaches the user and its log, and leaves no task or file"
body() {
    pxrun --stop
    ulimit -Sc 0
    export ASAN_OPTIONS=handle_segv=0 # or a sanitizer would turn the signal into a status
    exits 1 pxrun --debug-dir="$PWD/debug" -n1 sh -c 'echo $$ >task; kill -SEGV $PPID; exec sleep 600'
    has 'its step server was killed by signal 11 .* bug in pxrun' stderr
    cat debug/step.*.log >log
    has 'step [0-9]+ is running' log
    has 'crashed with SIGSEGV' log
    is_gone "$(<task)"
    no_files_are_left
}
check

claim "tasks that Ctrl-Z has stopped are woken for the SIGTERM of --cancel"
body() {
    set -m
    # A shell that is caught in vfork never shows as stopped, so this one forks nothing meanwhile.
    pxrun -n1 -J stopped --kill-wait=600 sh -c "trap 'touch saved; exit' TERM; echo \$\$ >task; sleep 600 & echo ready; wait" >out &
    client=$!
    eventually has ready out
    kill -TSTP $client
    eventually has '^State:.T' "/proc/$(<task)/status"
    pxrun --cancel=stopped &
    eventually test -e saved
    kill -KILL $client
}
check

claim "a step starts beside tasks that survive scancel --signal=TERM"
body() {
    pxrun -n1 -c1 sh -c "trap 'echo survived' TERM; $hold" go >out &
    eventually has ready out
    scancel --signal=TERM "$SLURM_JOB_ID"
    eventually has survived out
    pxrun -n1 -c1 echo beside | is beside
    touch go
    ends 0 $!
    is ready survived <out
}
check

finish
