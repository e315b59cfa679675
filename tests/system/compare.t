#!/bin/bash
# The same command lines under the real srun and under pxrun give the same output, files and status.
. "$(dirname "$0")/../tap.sh"
in_cluster -N 2 --cpus 4
in_job -N2 -n4 --exclusive --job-name=twins

mkdir folder
printf 'one\ntwo\n' >input
printf '%s\n' n2 n1 n2 >hosts
printf '%s\n' '# ranks' '0 echo first %t' "1,3 echo odd %t %o 'a  b'" '* echo rest %t' >programs

task_prolog() {
    echo "export ADDED=for $SLURM_PROCID"
    echo "unset REMOVED"
    echo "print from the prolog"
}
write_script task-prolog task_prolog

record() {
    echo "$*" >>"record.${SLURM_PROCID:-outside}"
}
write_script record record

# Prints the rank and the given variables.
show() {
    local line=$SLURM_PROCID name
    for name; do line+=" $name=${!name-unset}"; done
    echo "$line"
}
write_script show show

count() {
    echo "$SLURM_NTASKS" >counted
}
write_script count count

# What a line does with LAUNCHER for `run`. Lines are sorted, since tasks race, and what a launcher
# says on standard error is its own business.
outcome() {
    local launcher=$1 status=0
    run() { "$launcher" "$@"; }
    mkdir "$launcher"
    cd "$launcher" || return
    (set +e && eval "$2") >stdout 2>"../$launcher.stderr" || status=$?
    echo "status $status"
    find . -type f -printf 'file %p\n'
    grep -ra '' . || true
}

same() {
    (outcome srun "$1") | sort >srun.outcome
    (outcome pxrun "$1") | sort >pxrun.outcome
    diff -au srun.outcome pxrun.outcome || { tail ./*.stderr && false; }
    # A line that both launchers refuse would prove nothing.
    has '^\./' srun.outcome
}

while read -r line; do
    [[ -n $line && $line != '#'* ]] || continue
    claim "$line"
    body() {
        same "$line"
    }
    check
done <<'LINES'
# Where tasks go
run -l hostname
run -l -n3 hostname
run -l -n4 -m cyclic hostname
run -l -n6 -m plane=2 hostname
run -l -N1 -n2 -r1 hostname
run -l -w n2 hostname
run -l -N1 -w n1 hostname
run -l -n1 -w n2 hostname
run -l -N1 -n1 -x n1 hostname
run -l -n3 -m arbitrary -w "$scratch/hosts" hostname
run -l -n11 -O echo wide

# What they are told
run "$scratch/show" SLURM_{LOCALID,NODEID,GTIDS,NTASKS,NPROCS,NNODES,TASKS_PER_NODE} SLURMD_NODENAME
run -n3 "$scratch/show" SLURM_STEP_{NODELIST,NUM_NODES,NUM_TASKS,TASKS_PER_NODE} SLURM_CPUS_ON_NODE
run -N1 -n2 -c2 -w n2 "$scratch/show" SLURM_{CPUS_PER_TASK,CPUS_ON_NODE,NNODES,NODEID,NODELIST,JOB_NUM_NODES}
run -m plane=2 "$scratch/show" SLURM_{DISTRIBUTION,DIST_PLANESIZE,GTIDS}
run "$scratch/show" SLURM_{JOB_ID,JOBID,JOB_NAME,JOB_NODELIST,JOB_USER,JOB_UID,CLUSTER_NAME,TOPOLOGY_ADDR}
run -J named "$scratch/show" SLURM_JOB_NAME
run -E -N1 -n1 "$scratch/show" SLURM_{NTASKS,NNODES,STEP_NUM_TASKS}
run sh -c 'echo $((SLURM_TASK_PID == $$))'
A=1 B=2 run --export=A,C=3 "$scratch/show" A B C
A=1 run --export=ALL,B=,C=3 "$scratch/show" A B C
A=1 SLURM_MINE=2 run --export=NONE "$scratch/show" A SLURM_MINE
A=1 SLURM_EXPORT_ENV=NONE run "$scratch/show" A
run -D "$scratch/folder" sh -c 'pwd; echo $PWD'
run -D "$scratch" ./show PATH
TMPDIR=/tmp/for-$launcher run -n2 sh -c 'stat -c %a $TMPDIR'
run --threads-per-core=1 "$scratch/show" SLURM_THREADS_PER_CORE
umask 027; run sh -c umask
ulimit -Sn 321 -Ss 4321; run bash -c 'ulimit -Sn; ulimit -Ss'
ulimit -Sn 321 -Ss 4321; run --propagate=STACK bash -c 'ulimit -Ss; echo $(($(ulimit -Sn) == 321))'
run printf '<%s>\n' '' 'a  b' '*' '$HOME' -n

# Input and output
run cat <"$scratch/input"
run -l -i 1 cat <"$scratch/input"
run -l -i none sh -c 'cat; echo done' <"$scratch/input"
run -l -i "$scratch/input" cat
run -l printf 'no newline'
run -l -u echo unbuffered
run -l sh -c 'echo error >&2' 2>&1
run -o out sh -c 'echo out $SLURM_PROCID; echo error $SLURM_PROCID >&2'
run -o out -e err sh -c 'echo out $SLURM_PROCID; echo error $SLURM_PROCID >&2'
run -l -o 'out-%t' -e 'err-%n' sh -c 'echo out; echo error >&2'
run -o '%j-%3t-%N-%2n-%%-%u' echo patterns
run -o '%x-%A-%t' echo more patterns
mkdir sub; run -D "$PWD/sub" -o out -e 'err-%t' sh -c 'hostname; hostname >&2'
run -o 'a\%t' echo escaped
run -l -o 2 hostname
run -o none hostname; echo quiet
echo old >out; run -o out echo new
echo old | tee out-0 >out; run --open-mode=append -o out -e 'out-%t' sh -c 'echo new; echo new >&2'

# Scripts around tasks, and several programs
REMOVED=1 run -l --task-prolog="$scratch/task-prolog" "$scratch/show" ADDED REMOVED
run --task-epilog="$scratch/record" true
run --prolog="$scratch/record" --epilog="$scratch/record" echo a b
run -n3 --prolog="$scratch/count" true
SLURM_UMASK=027 run -J '' --task-prolog= sh -c umask
run -n2 bash -c 'exec > >(sort -n | tail -n 3); seq 100000'
run -l --multi-prog "$scratch/programs"
run -l --multi-prog "$scratch/programs" more words

# Exit status
run sh -c 'echo $SLURM_PROCID; exit $SLURM_PROCID'
run sh -c 'echo killed; kill -USR1 $$'
run sh -c '[ $SLURM_PROCID = 0 ] && exit 3; sleep 0.3; echo lived on'
LINES

finish
