#!/bin/bash
# On a login node: getting a job, and reaching one that runs.
# shellcheck disable=SC2016 # the tasks expand these
. "$(dirname "$0")/../tap.sh"
needs jq python3
in_cluster -N 2 --cpus 4 --conf SchedulerType=sched/backfill --conf SchedulerParameters=bf_interval=1

no_job_is_left() {
    squeue -h | is
}

job_is() {
    squeue -h -t all -j "$1" -o %T | is "$2"
}

# Submits a job on both nodes that runs this script, and prints its number.
submit() {
    sbatch --parsable -N2 --exclusive -o log --wrap "$1"
}

claim "the job is as large as a --multi-prog file needs, and one side's -c is not another's"
body() {
    echo '0-2 echo ran' >programs
    pxrun --multi-prog programs | is ran ran ran
    pxrun -l -n1 printenv SLURM_CPUS_PER_TASK : -n1 -c2 printenv SLURM_CPUS_PER_TASK | sort | is '0: 1' '1: 2'
    eventually no_job_is_left
}
check

claim "pxrun gets a job, runs the step in it, and gives it back with the step's status"
body() {
    echo in | exits 3 pxrun -N2 -l sh -c 'echo $(hostname) $(cat) $SLURM_JOB_NAME; echo $SLURM_JOB_ID >id; exit 3'
    sort stdout | is "0: n1 in sh" "1: n2 in sh"
    lacks salloc stderr
    eventually no_job_is_left
    scontrol show job "$(<id)" | has ' ExitCode=3:0'
    exits 0 pxrun -v -D .. printenv SLURM_JOB_ID PWD
    has "jobid $(head -n1 stdout)$" stderr
    tail -n1 stdout | is "${PWD%/*}"
}
check

claim "--pty gives a shell in the new job"
body() {
    echo 'tty; exit 4' | exits 4 python3 -c '
import os, pty, sys
sys.exit(os.waitstatus_to_exitcode(pty.spawn(sys.argv[1:])))' pxrun -N2 --pty sh
    has /dev/pts/ stdout
}
check

claim "a job that Slurm refuses gives Slurm's reason; a preview and a bad list get none"
body() {
    exits 1 pxrun -p nowhere true
    has 'invalid partition' stderr
    exits 1 pxrun --dry-run -N2 true
    has 'salloc -N2 pxrun' stderr
    echo '--ntasks=x -- true' >list
    exits 2 pxrun -p nowhere --each=list
    has list:1 stderr
}
check

claim "SIGTERM reaches the tasks, and even SIGKILL gives the job back"
body() {
    pxrun -n1 sh -c 'trap "echo saved; exit" TERM; touch up; sleep 100 & wait' >out &
    eventually test -e up
    kill -TERM $!
    wait $! || true
    is saved <out
    pxrun -n1 sh -c 'touch again; sleep 100' &
    eventually test -e again
    kill -KILL $!
    eventually no_job_is_left
}
check

claim "Ctrl-C, or death, while it is queued leaves no job"
body() {
    pxrun --hold true 2>err &
    eventually has 'queued and waiting' err
    kill -INT $!
    ends 130 $!
    no_job_is_left
    pxrun --hold true 2>err2 &
    eventually has 'queued and waiting' err2
    kill -KILL $!
    eventually no_job_is_left
}
check

claim "parts that differ in more than their tasks get a heterogeneous job"
body() {
    pxrun -l -N1 -w n2 hostname : -N1 -w n1 -n2 hostname | sort | is "0: n2" "1: n1" "2: n1"
}
check

claim "--jobid lists, inspects and signals a batch job's steps, and shares its ledger"
body() {
    job=$(submit "pxrun -N1 -w n1 -J solver sh -c 'trap \"echo got; exit 0\" USR1; touch up; sleep 100 & wait'")
    eventually test -e up
    pxrun --jobid="$job" --steps | has 'running.*solver|solver.*running'
    pxrun --steps=json | jq -r '.steps[] | "\(.job) \(.name)"' | is "$job solver"
    pxrun --jobid="$job" --ranks=solver,json | jq -r '.ranks[].node' | is n1
    exits 1 pxrun --jobid="$job" -I -N1 -w n1 true
    head -c 3000000 /dev/urandom >bytes
    pxrun --jobid="$job" -N1 -w n2 cat <bytes >copy
    cmp bytes copy
    SLURM_JOB_ID=$job exits 5 pxrun --overlap -N2 sh -c 'echo $SLURM_JOB_ID $SLURM_JOB_NODELIST; exit 5'
    is "$job n[1-2]" "$job n[1-2]" <stdout
    exits 1 pxrun --cancel=solver
    has --jobid stderr
    pxrun --jobid="$job" --cancel=solver --signal=USR1
    eventually has '^got' log
    eventually job_is "$job" COMPLETED
    exits 1 pxrun --jobid="$job" true
    has "job $job has ended" stderr
}
check

claim "a question starts no agents, and a step that does is seen by the job's own commands"
body() {
    job=$(submit 'touch ready; until [ -e up ]; do sleep 0.1; done; pxrun --steps >seen; sleep 100')
    eventually test -e ready
    pxrun --jobid="$job" --steps=json | jq '.steps | length' | is 0
    squeue -hs -o %j | lacks pxrund
    pxrun --jobid="$job" -J visitor -N1 sh -c 'touch up; until grep -q visitor seen; do sleep 0.1; done'
    scancel "$job"
}
check

claim "from inside one job, --jobid leaves that job's counts behind, and takes an array's index"
body() {
    job=$(sbatch --parsable --array=3 -N1 -n1 -w n2 -o log --wrap 'touch ready; sleep 100')
    eventually test -e ready
    salloc -Q -w n1 -n3 pxrun --jobid="${job}_3" hostname | is n2
    scancel "$job"
}
check

claim "a job that has not started, and another user's, are refused by name"
body() {
    job=$(sbatch --parsable --hold -o /dev/null --wrap true)
    exits 1 pxrun --jobid="$job" true
    has "job $job has not started" stderr
    other=$(setpriv --reuid=1 --regid=1 --clear-groups sbatch --parsable --hold -D / -o /dev/null --wrap true)
    exits 1 pxrun --jobid="$other" --steps
    has 'belongs to another user' stderr
    scancel "$job" "$other"
}
check

finish
