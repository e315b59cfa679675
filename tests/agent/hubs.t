#!/bin/bash
# No command owns the job, and no CPU or GPU is given twice, whichever hubs the job has.
. "$(dirname "$0")/lib.sh"
needs jq ss flock
in_cluster -N 3 --cpus 2 --gpus 2 --conf SchedulerParameters=batch_sched_delay=0,sched_min_interval=0,bf_interval=1

# Says which GPUs it has, or that another task has one of them, and holds them until $1 appears.
hold_gpus() {
    local gpu lock
    for gpu in ${CUDA_VISIBLE_DEVICES//,/ }; do
        exec {lock}>"lock.$SLURMD_NODENAME.$gpu"
        flock -n "$lock" || echo twice
    done
    echo "$SLURMD_NODENAME $CUDA_VISIBLE_DEVICES"
    until [[ -e $1 ]]; do sleep 0.05; done
}
write_script hold hold_gpus

# submit OPTION...: a job whose script runs each command that is written to the pipe `orders`.
submit() {
    scancel --me
    mkfifo orders
    exec 3<>orders
    job=$(sbatch --parsable -o log --wrap 'touch ready; exec bash <orders' "$@")
    eventually test -e ready
}

agents_steps_are() {
    squeue -hs -o %j | { grep -cx pxrund || true; } | is "$1"
}

claim "a visitor's agents are its own, and its GPUs are kept from the job's steps"
body() {
    submit -N2 --exclusive --gres=gpu:2
    pxrun --jobid="$job" -N2 -n2 -c1 --exact --gres=gpu:1 ../hold leave >visitor &
    eventually has_lines 2 visitor
    echo 'pxrun -N2 -n2 -c1 --exact --gres=gpu:1 ../hold stay >first &
          until [ -s first ]; do sleep 0.05; done; pxrun -N1 -n1 --gres=gpu:1 ../hold stay >second 2>note &' >&3
    eventually has 'another hub' note
    agents_steps_are 2
    sort visitor | is 'n1 0' 'n2 0'
    sort first | is 'n1 1' 'n2 1'
    pxrun --jobid="$job" --steps=json | jq -r '.steps[].state' | sort | is running running waiting
    exits 1 pxrun --jobid="$job" --cancel=no-such
    has "has 2 hubs.*steps $job\.[0-9]+, $job\." stderr
    touch leave
    ends 0 $!
    eventually agents_steps_are 1
    echo 'touch stay; wait; echo $? >status' >&3
    eventually has 0 status
    lacks twice second
    has_lines 1 second
}
check

claim "a visitor's hub that stands still keeps no idle node from the job"
body() {
    submit -N2 --exclusive
    pxrun --jobid="$job" -wn1 -N1 -n1 sh -c "$hold" go >visitor &
    eventually has ready visitor
    hub=$(listener_of "/$job\.p[0-9]+ ")
    kill -STOP "$hub"
    trap 'kill -CONT "$hub"' EXIT
    echo 'pxrun -wn2 -N1 -n1 hostname >out' >&3
    eventually has n2 out
    kill -CONT "$hub"
    trap - EXIT
    touch go
    ends 0 $!
}
check

claim "a visitor's next try does not wait for a spare on which the job has steps"
body() {
    submit -N2 --exclusive
    fail_once() {
        echo "$PXRUN_TRY $SLURMD_NODENAME $MASTER_ADDR"
        until [[ -s busy ]]; do sleep 0.02; done
        ((PXRUN_TRY == 2))
    }
    write_script task fail_once
    MASTER_ADDR=n1 pxrun --jobid="$job" -N1 -n1 --retries=1 ./task >out 2>stderr &
    eventually has_lines 1 out
    echo 'pxrun -wn2 -N1 -n1 sh -c "$hold" go >busy' >&3
    ends 0 $!
    is '1 n1 n1' '2 n1 n1' <out
    has 'another hub of the job has steps on n2; n1 takes the place of n2' stderr
    touch go
}
check

claim "the tasks of a hub that was killed keep their GPUs until they are gone"
body() {
    submit -N1 --gres=gpu:2
    echo 'pxrun -n1 --gres=gpu:2 ../hold never >first; pxrun -n1 --gres=gpu:2 ../hold ready >second' >&3
    eventually has_lines 1 first
    kill -KILL "$(listener_of "/$job " n1)"
    eventually has n1 second
    lacks twice second
}
check

claim "a command with crippling limits leaves no hub behind, as any other does"
body() {
    submit -N1
    for limited in 'ulimit -t 5' 'ulimit -n 200' 'renice 5 $BASHPID' 'echo 900 >/proc/self/oom_score_adj'; do
        rm -f over
        echo "($limited; pxrun true) && touch over" >&3
        eventually test -e over
        not listener_of "/$job " n1
    done
    echo 'pxrun true' >&3
    eventually listener_of "/$job " n1
}
check

steps_seen_are() {
    pxrun --jobid="$job" --steps=json | jq -r '.steps[] | "\(.name) \(.state)"' | is "$@"
}

claim "--steps from outside takes no step of Slurm's"
body() {
    submit -N1 --exclusive
    steps_seen_are
    echo "pxrun -J a sh -c '$hold' go >out & until [ -s out ]; do sleep 0.05; done; pxrun -J b true 2>note &" >&3
    eventually has waiting note
    steps_seen_are 'a running' 'b waiting'
    echo 'touch go; wait; touch over' >&3
    eventually test -e over
    steps_seen_are
    srun --jobid="$job" --overlap printenv SLURM_STEP_ID | is 1
}
check

claim "--bcast sends the caller's file, and not the one on the hub's host"
body() {
    submit -N2
    echo 'pxrun true; touch up' >&3
    eventually test -e up
    make='printf "#!/bin/sh\necho $0\n" >/dev/shm/app; chmod +x /dev/shm/app'
    sh -c "$make" mine
    on n1 sh -c "$make" other
    pxrun --jobid="$job" -N2 -n2 --bcast=/tmp/copy /dev/shm/app | is mine mine
}
check

claim "--jobid reaches a heterogeneous job, with and without its hub"
body() {
    submit -N1 : -N2
    pxrun --jobid="$job" --het-group=1 hostname | sort | is n2 n3
    pxrun --jobid="$job+0" hostname | is n1
    exits 2 pxrun --jobid="$job+1" hostname
    has '--het-group chooses' stderr
    echo "pxrun -J own sh -c '$hold' never >out" >&3
    eventually has ready out
    pxrun --jobid="$job" --het-group=1 --overlap hostname | sort | is n2 n3
    steps_seen_are 'own running'
    pxrun --jobid="$job" --ranks=own,json | jq -r '.ranks[].node' | is n1
    pxrun --jobid="$job" --cancel=own
    steps_seen_are
}
check

claim "a component's only agent comes back, and the other components never notice"
body() {
    submit -N1 : -N2
    echo "pxrun --het-group=1 sh -c '$hold' go >out; pxrun --het-group=0 hostname >>out; touch over" >&3
    eventually has_lines 2 out
    hub=$(listener_of "/$job " n1)
    kill -KILL "$(listener_of "/$job/agent" n1)"
    eventually listener_of "/$job/agent" n1
    sleep 0.6 # in which the hub would have given the agents up
    touch go
    eventually test -e over
    is ready ready n1 <out
    listener_of "/$job " n1 | is "$hub"
}
check

finish
