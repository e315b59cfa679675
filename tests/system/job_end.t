#!/bin/bash
# What Slurm does to a job while pxrun runs in it.
. "$(dirname "$0")/../lib.sh"
in_cluster -N 2 --cpus 8 --conf KillWait=20 --conf PreemptType=preempt/partition_prio \
    --conf PreemptMode=CANCEL
build checkpointer checkpointer.c cc -D_GNU_SOURCE

job_is() {
    squeue -h -j "$1" -t all -o %T | is "$2"
}

export task='sleep 600 & echo $$ $! >>pids; echo ready; wait'

all_tasks_end() {
    local pid
    has_lines 2 pids
    for pid in $(<pids); do eventually is_gone "$pid"; done
    on n1 ls /dev/shm | is
    on n2 ls /dev/shm | is
}

claim "scancel ends the tasks, the agents and the job"
body() {
    job=$(sbatch --parsable -N2 -o out --wrap 'pxrun sh -c "$task"')
    eventually has_lines 2 out
    scancel "$job"
    eventually job_is "$job" CANCELLED
    all_tasks_end
}
check

claim "under salloc too, where pxrun itself lives on and reports"
body() {
    salloc -Q -N2 sh -c 'echo $SLURM_JOB_ID >job; trap "" HUP TERM; pxrun sh -c "$task"; echo $? >status' >out &
    eventually has_lines 2 out
    scancel "$(cat job)"
    eventually test -s status
    is 143 <status
    all_tasks_end
}
check

claim "a plain scancel is told once, and not as a fault of pxrun's, to steps that run or wait"
body() {
    several_steps() {
        trap '' HUP TERM
        echo "$SLURM_JOB_ID" >job
        for _ in 1 2; do pxrun -N1 -n1 -c1 sh -c "$task" >>out & done
        until [[ $(wc -l <out) == 2 ]]; do sleep 0.05; done
        pxrun -n2 -c8 true
        wait
    }
    write_script steps several_steps
    touch out
    salloc -Q -N2 --exclusive ./steps 2>err &
    eventually has 'is waiting' err
    grep 'is waiting' err | lacks '-c.*overlap|overlap.*overlap'
    scancel "$(cat job)"
    wait $! || true
    lacks "agents|failure" err
    (($(grep -c 'pxrun:.*CANCELLED' err) <= 1))
}
check

claim_timeout=90 claim "the job's time limit ends everything"
body() {
    job=$(sbatch --parsable -N2 -t 5 -o out --wrap 'pxrun sh -c "$task"')
    eventually has_lines 2 out
    scontrol update job "$job" EndTime=now+1 2>/dev/null || scontrol update job "$job" TimeLimit=1
    eventually job_is "$job" TIMEOUT
    all_tasks_end
}
check

# start_saving NAME SCRIPT: submits a job of two tasks that take 7 s to save, which is more than any
# of pxrun's own timeouts. `save` in the script stands for their step.
start_saving() {
    mkdir "$1"
    printf '%s\n' '#!/bin/bash' "${2//save/$scratch/checkpointer 7}" >"$1/script"
    (cd "$1" && sbatch --parsable --requeue -N2 -n2 -o out script >job)
}

are_up() {
    local name
    for name; do grep -c up "$name"/log.{0,1} | is "$name"/log.{0,1}:1 || return; done
}

have_saved_after_one_sigterm() {
    local name log
    for name; do
        for log in "$name"/log.{0,1}; do
            eventually has saved "$log"
            sort "$log" | is CONT TERM saved up
        done
    done
}

kill_hub_of() {
    kill -KILL "$(listener_of "@pxrun/$EUID/[^ ]*/$1(\+[0-9a-f]+)? " n1)"
}

claim "tasks get one SIGTERM and all the time they need, whatever part of the job dies first"
body() {
    start_saving trapped 'trap : TERM; pxrun save; echo $? >status'
    start_saving script 'pxrun save; true'
    start_saving wrapper 'pxrun sh -c "save; true"'
    start_saving client 'pxrun save & echo $! >pid; trap "" TERM; wait'
    start_saving hub 'trap : TERM; pxrun save'
    start_saving requeued 'exec pxrun save'
    eventually are_up ./*
    for name in trapped script wrapper client hub; do scancel "$(<"$name/job")"; done
    scontrol requeuehold "$(<requeued/job)"
    eventually has TERM hub/log.0
    kill_hub_of "$(<hub/job)"
    eventually has TERM client/log.0
    kill -KILL "$(<client/pid)"
    have_saved_after_one_sigterm ./*
    eventually test -s trapped/status
    is 0 <trapped/status
    scancel --signal=KILL "$(<client/job)" "$(<requeued/job)" || true
}
check

claim "they have that time when the job is preempted, too"
body() {
    start_saving preempted 'pxrun save'
    eventually are_up preempted
    scontrol create PartitionName=urgent Nodes=ALL PriorityTier=2
    sbatch -Q -p urgent -N2 --exclusive -o /dev/null --wrap true
    for log in preempted/log.{0,1}; do
        eventually has saved "$log"
        # Slurm itself sends two here, as at the time limit, and the kernel may merge them.
        grep -c TERM "$log" | has '^[12]$'
    done
}
check

claim "a reader that leaves while the tasks save does not get them killed"
body() {
    saver() {
        trap 'echo saving; for _ in {1..20}; do sleep 0.1; echo more; done; touch saved; exit' TERM
        touch ready
        while :; do sleep 0.1; done
    }
    write_script saver saver
    salloc -Q -N1 bash -c 'echo $SLURM_JOB_ID >job; trap "" HUP TERM
        pxrun -n1 ./saver | head -n 5' >out &
    eventually test -e ready
    scancel "$(<job)"
    eventually test -e saved
}
check

claim "a list that scancel ends is finished by the next job, which repeats only what was running"
body() {
    seq 12 >list
    cat >script <<'SCRIPT'
#!/bin/bash
pxrun --each=list --log=log --resume --max-running=2 \
    sh -c 'echo $0 >>started; [ $0 -le 5 ] || [ -e go ] || exec sleep 600'
SCRIPT
    job=$(sbatch --parsable -N2 -n2 -o out script)
    eventually has_lines 7 started
    scancel "$job"
    eventually job_is "$job" CANCELLED
    touch go
    sbatch -Q -W -N2 -n2 -o out script
    sort -n started | is {1..6} 6 7 {7..12}
}
check

claim "a job that checkpoints on SIGUSR1 and requeues itself, as the manual has it, goes on"
body() {
    simulate() {
        [[ ! -e checkpoint.$SLURM_PROCID ]] || exec echo resumed
        trap ': >checkpoint.$SLURM_PROCID; exit 75' USR1
        echo ready
        while :; do sleep 0.1; done # Slurm may signal the sleep before this shell
    }
    write_script simulate simulate
    cat >script <<'SCRIPT'
#!/bin/bash
#SBATCH --nodes=2 --time=24:00:00
#SBATCH --requeue --open-mode=append --signal=USR1@300
pxrun ./simulate
status=$?
[ $status = 75 ] && scontrol requeue $SLURM_JOB_ID
exit $status
SCRIPT
    job=$(sbatch --parsable -o out script)
    eventually has_lines 2 out
    scancel --signal=USR1 "$job"
    eventually job_is "$job" PENDING
    sleep 1 # slurmd refuses a launch in the second in which it revoked the last
    scontrol update job "$job" StartTime=now
    eventually job_is "$job" COMPLETED
    grep -c resumed out | is 2
}
check

claim "a job that ends while the agents linger is COMPLETED, and they go with it"
body() {
    export -f hub_pid agent_pid listener_of
    salloc -Q -N2 bash -c 'pxrun --linger=600 true; echo $SLURM_JOB_ID $(hub_pid) $(agent_pid n2)' >ids
    read -r job hub agent <ids
    eventually job_is "$job" COMPLETED
    eventually is_gone "$agent"
    eventually is_gone "$hub"
}
check

finish
