#!/bin/bash
# The profile of a site that counts cores as CPUs, has prologs, and changes srun's defaults.
. "$(dirname "$0")/lib.sh"

task_prolog() {
    [[ -n $OMP_NUM_THREADS ]] || echo "export OMP_NUM_THREADS=${SLURM_CPUS_PER_TASK:-1}"
    echo "export MINE=$MINE/$SLURM_PROCID"
    echo "unset UNWANTED"
}
write_script task-prolog task_prolog

# record NAME ARGUMENT...: leaves a line in the file that the step asks for.
record() {
    [[ -z $RECORD ]] || echo "$*" >>"$RECORD"
}
write_script task-epilog record task-epilog
write_script srun-prolog record srun-prolog
write_script srun-epilog record srun-epilog
echo 'PMIxEnv=SITE_A=1;SITE_B=x=y' >"$scratch/mpi.conf"

in_cluster -N 2 --topology "$source_dir/tests/placement/topologies/2x8-smt2.xml" --node CPUs=16 \
    --conf "TaskProlog=$scratch/task-prolog" --conf "TaskEpilog=$scratch/task-epilog" \
    --conf "SrunProlog=$scratch/srun-prolog" --conf "SrunEpilog=$scratch/srun-epilog" \
    --conf SelectTypeParameters=CR_Core,CR_Pack_Nodes --conf KillOnBadExit=1 --conf WaitTime=2 \
    --conf JobFileAppend=1 --conf PropagatePrioProcess=1 \
    --conf PropagateResourceLimitsExcept=NOFILE,STACK --file "$scratch/mpi.conf"
in_job -N2 --exclusive

claim "the command that starts the agents runs SrunProlog once, and leaves them none of its own"
body() {
    RECORD=$PWD/record MINE=first OMP_NUM_THREADS=9 pxrun -n1 -N1 true
    grep srun- record | is 'srun-prolog true' 'srun-epilog true'
}
check

claim_common_lines
claim_lines <<'LINES'
# A CPU is a core
run -l -n8 -c4 hostname
run -I -N1 -n9 -c4 echo || echo refused
# SelectTypeParameters
run -l -N2 -n5 hostname
# Prologs and epilogs
UNWANTED=x MINE=a run -n2 -c2 "$scratch/show" OMP_NUM_THREADS MINE UNWANTED
OMP_NUM_THREADS=3 run -n2 -c2 "$scratch/show" OMP_NUM_THREADS MINE
RECORD=$PWD/record run -n3 echo a b
RECORD=$PWD/record run -n2 --prolog=none --epilog=none true
# KillOnBadExit and WaitTime
run -n2 sh -c '[ $SLURM_PROCID = 0 ] && exit 3; sleep 15; echo survived' || echo failed
run -K0 -n2 sh -c '[ $SLURM_PROCID = 0 ] && exit 3; sleep 0.5; echo survived'
run -n2 sh -c '[ $SLURM_PROCID = 0 ] || exec sleep 20' || echo failed
# JobFileAppend
for i in 1 2; do run -N1 -n1 -o log echo $i; done
for i in 1 2; do run -N1 -n1 -o log --open-mode=truncate echo $i; done
# What is propagated
ulimit -Sn 321; ulimit -St 4321; run -n2 sh -c 'ulimit -St; [ $(ulimit -Sn) != 321 ]'
ulimit -Sn 321; run -n2 --propagate=NOFILE sh -c 'ulimit -Sn'
nice -n 7 "$launcher" -n2 nice
# mpi.conf
run -n2 --mpi=pmix "$scratch/show" SITE_A SITE_B
LINES

claim "where PMIx is not the site's default, PMIxEnv leaves the caller's own values"
body() {
    SITE_A=mine pxrun -n1 -N1 ../show SITE_A SITE_B | is '0 SITE_A=mine SITE_B=x=y'
}
check

claim "-c counts whole cores"
body() {
    pxrun -N1 -n4 -c4 --dry-run=json x | jq -r '.tasks[].cores' | sort | is 0-3 12-15 4-7 8-11
}
check

finish
