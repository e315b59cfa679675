#!/bin/bash
# Each process killed at each stage, and exhausted resources. tests/agent has the outages.
. "$(dirname "$0")/../lib.sh"
needs cc pkg-config jq nft ss
in_cluster -N 3 --cpus 2
in_job -N3 --exclusive
build_pmix_cases
claim_timeout=30

# n1 is a leaf, and n2 the parent of n3.
export PXRUN_TREE_WIDTH=2 PXRUN_PORT_RANGE=7700-7709

# A task that resists: it ignores SIGTERM, and leaves a process in another session.
stubborn() {
    trap '' TERM
    setsid sleep 600 &
    printf '%s\n' $$ $! >>pids
    echo "$PPID" >"server.$SLURMD_NODENAME"
    echo "last words of $SLURM_PROCID"
    exec "$@"
}
write_script stubborn stubborn

pid_of() {
    case $1 in
    client) echo "${client:?}" ;;
    hub) hub_pid ;;
    srun) pgrep -x -P "$(hub_pid)" srun ;;
    leaf) listener_of ':770[0-9] |/agent' n1 ;;
    parent) listener_of ':770[0-9] |/agent' n2 ;;
    server) cat server.n2 ;;
    esac
}

declare -A lost=([hub]='lost the job.s hub' [srun]='srun .*killed by signal 9' [leaf]='agent .*on .*n1|n1: task'
    [parent]='agent .*on .*n2|n2: task' [server]='on n2: its step server was killed by signal 9')

# kill_and_check VICTIM: with the command in $client.
kill_and_check() {
    local victim status=0
    victim=$(pid_of "$1")
    SECONDS=0
    kill -KILL "$victim"
    wait "$client" || status=$?
    ((status != 0 && SECONDS <= 10))
    [[ $1 == client ]] || has "${lost[$1]}" stderr
}

all_is_clean() {
    local pid
    [[ ! -e pids ]] || while read -r pid; do eventually is_gone "$pid"; done <pids
    eventually no_files_are_left
    pxrun -n6 ../pmix fence | is "sum 55"{,,,,,}
}

for victim in client hub srun leaf parent server; do
    claim "killing the $victim in mid-run"
    body() {
        pxrun -n6 ../stubborn sleep 600 >stdout 2>stderr &
        client=$!
        eventually has_lines 6 stdout
        kill_and_check "$victim"
        all_is_clean
    }
    check
    claim "killing the $victim in a fence"
    body() {
        pxrun -n6 ../stubborn ../pmix stall >stdout 2>stderr &
        client=$!
        eventually has_lines 12 stdout
        kill_and_check "$victim"
        all_is_clean
    }
    check
done

# The agent on n3 never answers, so the others are caught before they have a parent.
for victim in client hub srun leaf parent; do
    claim "killing the $victim during start-up"
    body() {
        pxrun --stop
        on n3 nft 'add table ip slow; add chain ip slow in { type filter hook input priority 0; };
            add rule ip slow in tcp dport 7700-7709 drop'
        trap 'on n3 nft flush ruleset' EXIT
        pxrun -n6 ../stubborn sleep 600 >stdout 2>stderr &
        client=$!
        eventually listener_of /agent n1
        eventually listener_of /agent n2
        kill_and_check "$victim"
        on n3 nft flush ruleset
        all_is_clean
    }
    check
done

claim "killing a step server as it starts its tasks"
body() {
    endless_prolog() {
        echo "$PPID $$" >>"pids.$SLURMD_NODENAME"
        exec sleep 600
    }
    write_script prolog endless_prolog
    pxrun -n3 --task-prolog=./prolog touch started 2>stderr &
    client=$!
    eventually test -s pids.n2
    server=$(cut -d' ' -f1 pids.n2)
    until [[ $(parent_of "$server") == "$(agent_pid n2)" ]]; do server=$(parent_of "$server"); done
    echo "$server" >server.n2
    kill_and_check server
    cat pids.* | tr ' ' '\n' >pids
    all_is_clean
    not test -e started
}
check

claim "what outlives both its step server and its agent is killed by the next agent, and nothing else"
body() {
    # The first is as a job that the task has submitted. The last has cleared its variables.
    leave_three() {
        SLURM_JOB_ID=0 setsid sleep 600 &
        echo $! >foreign
        setsid sh -c 'env -i sleep 600 & printf "%s\n" $$ $! >pids; wait' &
        echo "$PPID" >server.n2
        wait
    }
    write_script leaver leave_three
    pxrun -wn2 -N1 -n1 ./leaver 2>stderr &
    client=$!
    eventually has_lines 2 pids
    eventually test -s server.n2
    agent=$(agent_pid n2)
    trap 'kill "$(<foreign)"' EXIT
    kill -STOP "$agent"
    kill -KILL "$(<server.n2)"
    eventually is_gone "$(<server.n2)"
    kill -KILL "$agent"
    ends 1 "$client"
    all_is_clean
    not is_gone "$(<foreign)"
}
check

claim "an agent that dies before it answers is missed at once"
body() {
    pxrun --stop
    die_on_n2() {
        [[ $SLURMD_NODENAME != n2 ]] || kill -KILL $$
        exec "$@"
    }
    # wrap_program SRUN WRAPPER ARGUMENT...: the last argument is the program, or a lone option.
    wrap_program() {
        local srun=$1 wrapper=$2
        shift 2
        (($# > 1)) || exec "$srun" "$@"
        exec "$srun" "${@:1:$#-1}" "$wrapper" "${@: -1}"
    }
    write_script doomed die_on_n2
    write_script bin/srun wrap_program "$(command -v srun)" "$PWD/doomed"
    PATH=$PWD/bin:$PATH exits 1 pxrun --start-timeout=600 true
    has 'no agent started on n2' stderr
    all_is_clean
}
check

claim "a step on other nodes outlives an agent's death, and does not keep it from coming back"
body() {
    pxrun -N1 -n1 -wn2 sh -c "$hold" go >out &
    survivor=$!
    eventually has ready out
    kill -KILL "$(agent_pid n1)"
    eventually pxrun -N1 -n1 -wn1 true
    touch go
    ends 0 "$survivor"
}
check

claim "a client that is only stopped is not taken for dead"
body() {
    export PXRUN_NODE_TIMEOUT=1
    pxrun --stop
    pxrun -n3 sh -c "$hold; head -c 30M /dev/zero" go >out &
    eventually has_lines 3 out
    kill -STOP $!
    touch go
    sleep $((3 * PXRUN_NODE_TIMEOUT)) # that this time passes is the test
    kill -CONT $!
    ends 0 $!
    wc -c <out | is $((3 * (30 << 20) + 18))
    pxrun --stop
}
check

# A process of the cluster waits in open() for a FIFO's other end.
some_open_blocks() {
    ps -eL -o wchan:40= | has 'wait_for_partner|fifo_open'
}

claim "a file that blocks for ever does not keep TERM from ending the step"
body() {
    mkfifo fifo0
    pxrun -N1 -n1 -o fifo0 true &
    eventually steps_are running 1
    kill -TERM $!
    ends 143 $!
    eventually steps_are running 0
    pxrun -N1 -n1 --kill-wait=0 -i fifo%t cat 2>stderr &
    eventually some_open_blocks
    kill -TERM $!
    ends 143 $!
    pxrun -I hostname | sort | is n1 n2 n3
}
check

claim "what a task wrote before it died arrives"
body() {
    exits 137 pxrun -n3 sh -c 'seq 20000; printf unfinished >&2; kill -KILL $$'
    wc -l <stdout | is 60000
    grep -o unfinished stderr | wc -l | is 3
}
check

claim "running out of descriptors starts no task anywhere on that node"
body() {
    pxrun true
    agent=$(agent_pid n1)
    for pid in "$agent" $(pgrep -P "$agent"); do # with the step server that waits for the next step
        prlimit --pid "$pid" --nofile=40:40
    done
    exits 1 pxrun -N1 -wn1 -n30 -O touch started
    has '^pxrun: step .* on n1: cannot open .*ulimit -n.*Too many open files' stderr
    not test -e started
    no_files_are_left
    pxrun --stop
}
check

claim_timeout=90 claim "running out of processes, at any stage, is an error that leaves none behind"
body() {
    pxrun true
    install -D "$(command -v pxrun)" bin/pxrun # where another user can run them
    install -D "/proc/$(agent_pid n1)/exe" libexec/pxrun/pxrund
    install "/proc/$(hub_pid)/exe" libexec/pxrun/pxrun-full
    user=4300 # a fresh one each time, since root has no such limit and zombies count
    limited() {
        setpriv --reuid=$((++user)) --regid=4300 --clear-groups prlimit --nproc="$1" \
            env -i HOME=/ PATH="$PATH" ASAN_OPTIONS=detect_leaks=0 bin/pxrun --bootstrap=local -O "${@:2}"
    }
    none_is_left() { exits 1 pgrep -r D,R,S,T -u "$user"; }
    for limit in 1 2 3 4 6; do
        exits 1 limited "$limit" -n4 sleep 600
        has 'cannot start .*ulimit -u' stderr
        eventually none_is_left
    done
    for limit in 6 7; do # room for the task and its thread, but not for both of libpmix 4's
        limited "$limit" -n1 ../pmix fence 2>stderr || has 'cannot start the PMIx.*ulimit -u' stderr
        eventually none_is_left
    done
}
check

finish
