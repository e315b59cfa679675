#!/bin/bash
# What Slurm does to a job while pxrun runs in it.
. "$(dirname "$0")/lib.sh"
in_cluster -N 2 --cpus 2 --conf KillWait=2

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

claim_timeout=90 claim "the job's time limit ends everything"
body() {
    job=$(sbatch --parsable -N2 -t 5 -o out --wrap 'pxrun sh -c "$task"')
    eventually has_lines 2 out
    scontrol update job "$job" EndTime=now+1 2>/dev/null || scontrol update job "$job" TimeLimit=1
    eventually job_is "$job" TIMEOUT
    all_tasks_end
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
