#!/bin/bash
# A step's fate depends on its own nodes: agents above it die, stop or are taken away.
. "$(dirname "$0")/lib.sh"
needs cc pkg-config jq nft ss
in_cluster -N 7 --cpus 2 --conf KillWait=2
build_fences

# n1 is the parent of n2 and n3. n4 is that of n5 and n6, and n6 that of n7.
export PXRUN_TREE_WIDTH=2

# Ends the last claim's job. The rest of this claim runs in a new one, which outlives its nodes.
new_job() {
    local variables
    scancel --me
    sbatch -Q --no-kill -N "${1:-7}" -w "n[1-${1:-7}]" --exclusive -o /dev/null \
        --wrap 'env >variables.new; mv variables.new variables; exec sleep 600'
    eventually test -e variables
    mapfile -t variables < <(grep -E '^SLURM_(JOB_|CLUSTER_NAME|NODELIST|NNODES|TASKS_PER)' variables)
    export "${variables[@]}"
}

# An agent that is stopped takes in frames, which are then lost with it.
kill_with_frames() {
    local agent
    agent=$(agent_pid "$1")
    kill -STOP "$agent"
    "${@:2}"
    sleep 0.3
    kill -KILL "$agent"
}

claim "steps below a dead agent lose no input, output or end, and the agent comes back"
body() {
    new_job
    seq 300000 >input
    mkfifo pipe
    pxrun -w 'n[5,7]' -N2 -n2 -l sh -c "$hold; exec cat" go <pipe >out &
    step=$!
    exec 3>pipe
    eventually has_lines 2 out
    touch go
    head -n 100000 input >&3
    eventually has_lines 200002 out
    more() { sed -n 100001,105000p input >&3; }
    kill_with_frames n4 more
    eventually has_lines 210002 out
    more() { sed -n 105001,110000p input >&3; }
    kill_with_frames n6 more
    tail -n +110001 input >&3
    exec 3>&-
    ends 0 "$step"
    for rank in 0 1; do sed -n "s/^$rank: //p" out | tail -n +2 | cmp - input; done
    hub=$(hub_pid)
    pxrun hostname | sort | is n{1..7}
    hub_pid | is "$hub"
}
check

claim "nor is a launch, a failure or an inner step's request lost with it"
body() {
    new_job
    pxrun -wn7 -N1 -n1 -c1 sh -c "$hold; pxrun -Q -wn2 -N1 -n1 hostname; exit 3" go >out 2>stderr &
    first=$!
    eventually has ready out
    go_on() {
        touch go
        pxrun -wn5 -N1 -n1 hostname >second &
    }
    kill_with_frames n4 go_on
    ends 0 $!
    ends 3 "$first"
    is ready n2 <out
    is n5 <second
}
check

claim "fences go on through the loss, and rings take in an agent that was started again"
body() {
    new_job
    pxrun -w 'n[2-3,5-7]' -N5 -n5 --overlap sh -c "$hold; exec ../fences in-a-row 100 300" go >out &
    eventually has_lines 5 out
    kill_with_frames n4 touch go
    kill -KILL "$(agent_pid n1)"
    ends 0 $!
    pxrun -n7 ../fences in-a-row 300000 2
}
check

claim "those below a node that is cut off or stopped do not wait for it"
body() {
    new_job
    pxrun --node-timeout=4 -w 'n[2,7]' -N2 -n2 sh -c "$hold; echo end" go >out &
    eventually has_lines 2 out
    agent=$(agent_pid n1)
    trap 'reconnect n4; kill -CONT "$agent"' EXIT
    cut_off n4
    kill -STOP "$agent"
    touch go
    ends 0 $!
    is ready ready end end <out
    reconnect n4
    kill -CONT "$agent"
    eventually pxrun -N7 true
}
check

claim "a drained node gets no step that can go elsewhere"
body() {
    new_job 2
    exits 1 pxrun -N1 -n1 sh -c 'scontrol update nodename=$SLURMD_NODENAME state=drain reason=test; false'
    trap 'scontrol update nodename=n1 state=resume' EXIT
    runs_on_n2() { pxrun -N1 -n1 hostname | is n2; }
    eventually runs_on_n2
    pxrun hostname | sort | is n1 n2
    MASTER_ADDR=n1 pxrun -N1 -n1 --retries=1 sh -c 'echo $MASTER_ADDR $SLURM_JOB_NODELIST' | is 'n2 n[2,1]'
}
check

claim "the agents start without a node that srun cannot reach, and no step shrinks for it"
body() {
    new_job 3
    cut_off n2
    trap 'reconnect n2' EXIT
    exits 0 pxrun -N2 -n2 hostname
    sort stdout | is n1 n3
    has 'srun cannot reach n2' stderr
    pxrun --backend=srun -N1 -n1 -r2 hostname | is n3
    exits 1 pxrun hostname
    has 'instead of 3 on 3, because the job has lost n2' stderr
    reconnect n2
    pxrun --stop
    pxrun hostname | sort | is n1 n2 n3
}
check

claim "the next try waits for an inner step's rank on a node that Slurm has taken"
body() {
    new_job 4
    pxrun -N1 -n1 --retries=1 --node-timeout=8 bash -c '((PXRUN_TRY == 1)) || { echo 2 >>ticks; sleep 1; exit; }
        pxrun -N1 -n1 -w n4 sh -c "while :; do echo 1 >>ticks; sleep 0.1; done"' &
    eventually test -s ticks
    cut_off n4
    trap 'reconnect n4; scontrol update nodename=n4 state=resume' EXIT
    scontrol update nodename=n4 state=down reason=test
    ends 0 $!
    uniq ticks | is 1 2
}
check

claim "a line runs again only when its old copy is dead on a node that is cut off"
body() {
    new_job 3
    tick() {
        ((SLURM_PROCID == 1)) || exit 0
        ((PXRUN_TRY == 1)) || { echo 2 >>ticks && exec sleep 1; }
        while :; do echo 1 >>ticks && sleep 0.1; done
    }
    write_script tick tick
    echo '-N2 -- ./tick' | pxrun --each=- --node-timeout=6 &
    eventually test -s ticks
    cut_off n2
    trap 'reconnect n2' EXIT
    ends 0 $!
    uniq ticks | is 1 2
}
check

claim "a line whose node Slurm takes before its inner step starts runs again, and no smaller"
body() {
    new_job 3
    drive() {
        ((SLURM_PROCID == 0)) || exit 0
        touch up
        until [[ -e go ]]; do sleep 0.05; done
        pxrun hostname
    }
    write_script driver drive
    echo '-N2 -- ./driver' | pxrun --each=- >out &
    eventually test -e up
    trap 'scontrol update nodename=n2 state=resume || true' EXIT
    scontrol update nodename=n2 state=down reason=test
    is_lost() { not pxrun --overlap -N3 true; }
    eventually is_lost
    touch go
    ends 0 $!
    sort out | is n1 n3
}
check

claim "a node that Slurm takes ends its own steps at once, and no other"
body() {
    new_job
    pxrun -wn7 -N1 -n1 sh -c "$hold" go >out &
    below=$!
    pxrun -w 'n[3-4]' -N2 -n2 sh -c "$hold" never >on_it 2>stderr &
    eventually has ready out
    eventually has_lines 2 on_it
    cut_off n4
    scontrol update nodename=n4 state=down reason=test
    ends 1 $!
    has 'lost node n4: .*Slurm has taken it' stderr
    touch go
    ends 0 "$below"
    exits 0 pxrun hostname
    sort stdout | is n{1,2,3,5,6,7}
    has 'has lost n4' stderr
}
check

finish
