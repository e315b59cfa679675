#!/bin/bash
# pxrun in a batch script, and on a login node with no job.
. "$(dirname "$0")/../tap.sh"
in_cluster -N 3 --cpus 4

# Slurm looks at time limits twice a minute, so this job waits on n3 while the other claims run.
mkdir checkpoint
sbatch --quiet --chdir=checkpoint -w n3 -n2 --time=2 --signal=USR1@110 \
    --wrap "pxrun '$source_dir/tests/client/listener'; echo \$? >status"

claim "a script's options are the defaults of its steps"
body() {
    sbatch --quiet --wait -N2 --ntasks-per-node=2 -c2 -J name -A account -t5 -o out \
        --wrap 'pxrun -l sh -c "echo \$SLURMD_NODENAME \$SLURM_CPUS_PER_TASK"'
    sort out | is '0: n1 2' '1: n1 2' '2: n2 2' '3: n2 2'
}
check

claim "without a job, a preview prints a salloc line, and that line works"
body() {
    exits 1 pxrun --dry-run -p all -N2 sh -c 'echo "on $SLURMD_NODENAME"'
    is <stdout
    eval "$(grep -o 'salloc -.*' stderr)" >plan
    has '^2 tasks on 2 nodes' plan
}
check

claim "--fallback=srun hands srun a line that only it can run"
body() {
    salloc --quiet -w n1 pxrun --fallback=srun --uid=0 printenv SLURM_STEP_ID 2>stderr | is 0
    has 'handing this line to srun' stderr
}
check

claim "sbatch --signal reaches every task once, and ends nothing"
body() {
    cd "$scratch/checkpoint"
    eventually ls got.0 got.1
    touch end
    eventually test -s status
    cat got.0 got.1 status | is USR1 USR1 0
}
check

finish
