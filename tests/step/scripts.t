#!/bin/bash
# The site's TaskProlog and TaskEpilog, and the user's, run for each task as they do under srun.
. "$(dirname "$0")/../slurm/lib.sh"

site_prolog() {
    [[ -n ${OMP_NUM_THREADS-} ]] || echo "export OMP_NUM_THREADS=${SLURM_CPUS_PER_TASK:-1}"
    [[ $SLURM_PROCID != 0 ]] || echo "export LEADER=yes"
    echo "export ORDER=site"
    echo "export PROLOG_SAW=$SLURM_TASK_PID"
    echo "unset UNWANTED"
    [[ -z ${GREET-} ]] || echo "print rank $SLURM_PROCID in $SLURM_SCRIPT_CONTEXT"
    [[ $SLURM_PROCID != "${FAIL_RANK-}" ]]
}
user_prolog() {
    echo "export ORDER=$ORDER,user"
}
epilog() {
    [[ -z ${RECORD-} ]] || echo "$1 $SLURM_SCRIPT_CONTEXT $SLURM_LOCALID" >>"$RECORD.$SLURM_PROCID"
}
if [[ -z ${TAP_IN_CLUSTER-} ]]; then
    write_script site-prolog site_prolog
    write_script user-prolog user_prolog
    write_script site-epilog epilog site
    write_script user-epilog epilog user
fi
in_cluster -N 2 --cpus 4 --conf "TaskProlog=$scratch/site-prolog" --conf "TaskEpilog=$scratch/site-epilog"
in_job -N2 --exclusive

claim_lines <<'LINES'
UNWANTED=1 run -n4 -c2 "$scratch/show" OMP_NUM_THREADS LEADER UNWANTED
OMP_NUM_THREADS=3 run -n4 "$scratch/show" OMP_NUM_THREADS LEADER
run -n2 --task-prolog="$scratch/user-prolog" "$scratch/show" ORDER SLURM_SCRIPT_CONTEXT
run -n2 sh -c '[ $PROLOG_SAW = $$ ] && echo same process'
GREET=1 run -l -n3 echo task
RECORD=$PWD/record run -n3 --task-epilog="$scratch/user-epilog" false; paste -s record.*
FAIL_RANK=1 run -n3 "$scratch/show" || echo failed
LINES

claim "a prolog that fails is named, with its rank"
body() {
    FAIL_RANK=1 exits 1 pxrun -n3 true
    has "rank 1 .*TaskProlog=$scratch/site-prolog failed with status 1" stderr
}
check

claim "one task's slow prolog holds up no other task, and a signal ends it"
body() {
    slow() { [[ $SLURM_PROCID = 0 ]] || { echo $$ >prolog && exec sleep 600; }; }
    write_script slow slow
    pxrun -N1 -n2 --task-prolog=./slow printenv SLURM_PROCID >out &
    eventually has 0 out
    eventually test -s prolog
    kill $!
    ends 143 $!
    is 0 <out
    is_gone "$(<prolog)"
}
check

claim "a task's epilog is killed after 5 s, and fails no task"
body() {
    stuck() { sleep 1000; }
    write_script stuck stuck
    exits 0 pxrun -n1 --task-epilog="$PWD/stuck" true
    has 'task-epilog=.*killed after 5 s' stderr
}
check

finish
