#!/bin/bash
# pxrun inside a task, of its own or of srun's, and in a job that a task submitted.
. "$(dirname "$0")/lib.sh"
in_cluster -N 4 --cpus 4 --gpus 1
in_job -w n1,n2 -n4

claim "a job submitted by a task has its own counts, ledger and no outer step"
body() {
    in_new_job() {
        pxrun hostname
        pxrun -n1 -c2 sh -c 'pxrun --steps=json' | jq '.steps[0].inside'
    }
    write_script job in_new_job
    pxrun -N1 -n1 sbatch -Q -W -w n3 -N1 -n4 -o log job
    is n3 n3 n3 n3 null <log
}
check

claim "nor does it take the step's --gpus for its own"
body() {
    pxrun -N1 -n1 env SLURM_GPUS=1 sbatch -Q -W -w 'n[3-4]' -N2 --gpus-per-node=1 -o log --wrap 'pxrun --torch hostname'
    sort log | is n3 n4
}
check

claim "a task that has unset Slurm's variables gets a new job, as under srun"
body() {
    pxrun -N1 -n1 bash -c 'for name in ${!SLURM*}; do [[ $name == SLURM_CONF ]] || unset $name; done
        pxrun -Q -w n3 -n1 hostname' | is n3
}
check

claim "one that asks for no count gets none from the task"
body() {
    pxrun -N1 -n2 sh -c '[ $SLURM_PROCID = 1 ] ||
        sbatch -Q -W -w n3 -N1 --ntasks-per-node=3 -n3 -o log --wrap "pxrun hostname"'
    is n3 n3 n3 <log
}
check

claim "a task that has unset pxrun's variables is still inside its step"
body() {
    forget_and_run() {
        unset "${!PXRUN_@}"
        pxrun -N1 -n1 -w n1 hostname
    }
    write_script task forget_and_run
    pxrun -N1 -n1 -w n1 ./task | is n1
}
check

claim "the hub is found from a step of srun --jobid"
body() {
    pxrun -N1 -n1 -w n1 -J wanted sh -c "$hold" go >out &
    eventually has ready out
    env -i PATH="$PATH" SLURM_CONF="$SLURM_CONF" srun --jobid="$SLURM_JOB_ID" --overlap -N1 -n1 \
        -w n2 pxrun --steps=json | jq -r '.steps[].name' | is wanted
    touch go
    ends 0 $!
}
check

claim "agents that a task of srun starts have the whole job, and serve only that step"
body() {
    pxrun --stop
    srun --overlap -N1 -n1 -w n1 sh -c 'echo $SLURM_STEP_ID >step
        pxrun --overlap -N2 -n2 hostname >inner; sleep 600' &
    pilot=$!
    eventually has_lines 2 inner
    sort inner | is n1 n2
    pxrun_on_n1() {
        on n1 pxrun "$@"
    }
    pxrun_on_n1 -N1 -n1 -w n2 sh -c "$hold" go >out &
    eventually has ready out
    scancel "$SLURM_JOB_ID.$(<step)"
    not wait "$pilot"
    touch go
    ends 0 $!
}
check

finish
