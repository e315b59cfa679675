#!/bin/bash
# srun carries out the plan in jobs of several kinds, at a site whose default is Cray's PMI.
# shellcheck source=tests/backend/lib.sh
. "$(dirname "$0")/lib.sh"
needs cc
build_plugin
in_cluster -N 3 --cpus 2 --gpus 2 --conf "PlugStackConfig=$scratch/plugstack.conf" \
    --conf MpiDefault=cray_shasta --conf KillWait=20 \
    --conf SchedulerType=sched/backfill --conf SchedulerParameters=bf_interval=1,batch_sched_delay=0

claim "the site's default of Cray's PMI sends a step through srun, unless --mpi or --backend is given"
body() {
    job() {
        pxrun -n3 sh -c 'test -s $PALS_APINFO && echo $PALS_RANKID $PALS_NODEID' | sort
        for option in --label --mpi=none --backend=agents; do
            pxrun -v "$option" -n2 true 2>&1 | grep -o 'back end: [a-z]*'
        done
        pxrun --backend=agents -n2 sh -c 'test -s $PALS_APINFO && echo served'
    }
    write_script job job
    salloc -Q -N2 --exclusive ./job |
        is "0 0" "1 0" "2 1" "back end: "{srun,agents,agents} served served
}
check

claim "a container that the job asked for holds the ranks, and not the agents"
body() {
    salloc -Q -N2 --jail="$prefix" pxrun --mpi=none printenv JAIL | is yes yes
}
check

claim "where nodes hold different numbers of GPUs, steps get all of them and run side by side"
body() {
    job() {
        slurms() { tr '\0' '\n' <"/proc/$PPID/environ" | grep ^SLURM_STEP_GPUS= && touch "up-$1-$SLURM_PROCID"; }
        export -f slurms
        for step in a b; do
            pxrun --backend=srun --mpi=none --overlap -N3 -n3 \
                bash -c 'slurms $0; until [ -e up-a-0 -a -e up-b-0 ]; do sleep 0.05; done' "$step" &
        done
        wait
    }
    write_script job job
    salloc -Q -N3 --gpus=4 ./job 2>stderr | sort | uniq -c | tr -s ' ' |
        is " 4 SLURM_STEP_GPUS=0" " 2 SLURM_STEP_GPUS=0,1"
    is <stderr
}
check

claim "a step spans the components of a heterogeneous job, or takes a later one"
body() {
    job() {
        for line in --het-group={0\,1,1}; do
            for backend in agents srun; do
                pxrun --backend="$backend" --mpi=none "$line" "$1" | sort >>"$backend"
            done
        done
    }
    write_script job job "$scratch/describe"
    salloc -Q -N1 -n2 -w n1 --gpus-per-task=1 : -N2 -n3 ./job
    diff agents srun
    wc -l <srun | is 8
}
check

claim "when the job is cancelled each rank gets SIGTERM once, and has time to save its work"
body() {
    rank() {
        trap 'echo term >>"log-$SLURM_PROCID"; saving=yes' TERM
        touch "up-$SLURM_PROCID"
        until [[ ${saving:-} ]]; do sleep 0.05; done
        sleep 3
        echo saved >>"log-$SLURM_PROCID"
    }
    write_script rank rank
    job=$(sbatch --parsable -N2 -o out --wrap 'pxrun --backend=srun --mpi=none ./rank')
    eventually ls up-0 up-1
    scancel "$job"
    eventually has saved log-0
    eventually has saved log-1
    cat log-0 log-1 | is term saved term saved
}
check

finish
