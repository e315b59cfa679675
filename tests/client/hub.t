#!/bin/bash
# The client beside a hub that is stopped, and the hub beside a client that is killed or stopped.
. "$(dirname "$0")/../lib.sh"
needs gdb
in_cluster -N 2 --cpus 4
in_job -N2 --exclusive
export PXRUN_NODE_TIMEOUT=2 PXRUN_KILL_WAIT=1

stop_hub() {
    hub=$(hub_pid)
    trap 'kill -CONT $hub 2>/dev/null || true' EXIT
    kill -STOP "$hub"
}

# in_folder NAME COMMAND...: in the background, where `exits` has files of its own.
in_folder() {
    mkdir "$1"
    (cd "$1" && "${@:2}") &
    background+=($!)
}

state_is() {
    ps -o state= -p "$2" | is "$1"
}

is_connected() {
    ss -Hxp | has "pid=$1,"
}

descendants_of() {
    local child
    for child in $(pgrep -P "$1" || true); do
        echo "$child"
        descendants_of "$child"
    done
}

claim "killing the first command with all its descendants ends no other step"
body() {
    pxrun -N1 -n1 -wn1 sh -c "$hold" never >first.out &
    local first=$! tree
    eventually has ready first.out
    pxrun -N1 -n1 -wn2 sh -c "$hold" go >second.out &
    eventually has ready second.out
    mapfile -t tree < <(descendants_of $first)
    kill -KILL $first "${tree[@]}"
    eventually steps_are running 1
    touch go
    ends 0 $!
}
check

claim "a stopped hub holds up no command that has a bound, and kills no step that has none"
body() {
    local background=()
    in_folder timed exits 1 pxrun --overlap -n1 -N1 -t 0:02 sh -c "$hold" never
    pxrun --overlap -n1 -N1 sh -c "$hold" go >patient.out 2>patient.err &
    local patient=$!
    pxrun --overlap -n1 -N1 sh -c "$hold" never >told.out 2>told.err &
    local told=$!
    eventually steps_are running 3
    stop_hub
    kill $told
    pxrun --overlap -n1 -N1 echo late >late.out 2>late.err &
    local late=$!
    in_folder immediate exits 1 pxrun -I touch ran
    in_folder limited exits 1 pxrun -t 0:01 touch ran
    in_folder start exits 1 pxrun --start-timeout=1 touch ran
    in_folder steps exits 1 pxrun --steps
    in_folder cancel exits 1 pxrun --cancel=999
    ends 0 "${background[@]}"
    ends 143 $told
    has "gave up waiting \(--time.*is stopped.*kill -CONT $hub" timed/stderr
    has 'gave up waiting \(--immediate\)' immediate/stderr
    has 'gave up waiting \(--time\)' limited/stderr
    has 'gave up waiting \(--start-timeout\)' start/stderr
    has 'gave up waiting' steps/stderr
    has 'the request stands' cancel/stderr
    has 'gave up waiting' told.err
    has 'waiting: .* is stopped' late.err

    kill -CONT "$hub"
    touch go
    ends 0 $patient $late
    is late <late.out
    has 'answers again' late.err
    eventually steps_are running 0
    find . -name ran | is
}
check

claim "time for which the client is stopped along with the hub is no silence"
body() {
    pxrun true
    stop_hub
    pxrun -n1 -N1 -I3 echo ran >out &
    eventually is_connected $!
    kill -STOP $!
    sleep 3.5
    kill -CONT $!
    sleep 0.2
    kill -CONT "$hub"
    ends 0 $!
    is ran <out
}
check

# kill_hub_at_launch [PREFIX...]: the words come before pxrun.
kill_hub_at_launch() {
    pxrun --linger=600 true
    gdb -nx -batch -p "$(hub_pid)" -ex 'break step_send' -ex 'shell touch attached' -ex continue \
        -ex kill >debugger 2>&1 &
    eventually test -e attached
    exits 1 "$@" pxrun touch ran
    has "lost the job's hub" stderr
    wait $!
    [[ ! -e ran ]]
}

claim "a step whose hub dies as it launches is not taken to the next hub, where it might run twice"
body() {
    kill_hub_at_launch
}
check

claim "nor is one whose client comes through an agent"
body() {
    kill_hub_at_launch on n2
}
check

claim "--stop ends a hub that is stopped, with its steps"
body() {
    pxrun -n1 -N1 sh -c "$hold" never >out &
    eventually has ready out
    stop_hub
    exits 0 pxrun --stop
    has 'this ends step' stderr
    ends 1 $!
    eventually is_gone "$hub"
}
check

claim "SIGTSTP stops pxrun and the tasks with their children, and SIGCONT continues them"
body() {
    set -m
    pxrun -N2 -n2 sh -c 'sh -c "echo \$\$ >pid.$SLURM_PROCID; $hold" go; true' >out &
    set +m
    local step=$!
    eventually has_lines 2 out
    for _ in 1 2; do
        kill -TSTP $step
        for pid in $step "$(<pid.0)" "$(<pid.1)"; do eventually state_is T "$pid"; done
        kill -CONT $step
        for pid in "$(<pid.0)" "$(<pid.1)"; do eventually state_is S "$pid"; done
    done
    touch go
    ends 0 $step
}
check

finish
