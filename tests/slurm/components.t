#!/bin/bash
# Heterogeneous jobs. n1 to n3 are this script's, and n4 and n5 are for its batch jobs.
. "$(dirname "$0")/lib.sh"
in_cluster -N 5 --cpus 4 --gpus 2
in_job -w n1 -n2 -c2 --gres=gpu:2 : -w n2,n3 -n3

# Runs the file `job` as a batch job of its own, into the file `log`.
submit() {
    env -i PATH="$PATH" SLURM_CONF="$SLURM_CONF" HWLOC_XMLFILE="$HWLOC_XMLFILE" \
        PXRUN_CONF=/dev/null XDG_STATE_HOME="$scratch" sbatch -Q -W -o log job
}

claim_lines <<'LINES'
run -l hostname
run -l --het-group=1 hostname
run -l --het-group=0,1 hostname
run -l --het-group=0,1 -n2 hostname
run -l echo a : echo b
run -l --het-group=1 echo a : --het-group=0 echo b
run -l -n1 : -n2 hostname
run --het-group=0,1 "$scratch/show" SLURM_{NTASKS,NODEID,STEP_NODELIST,NODELIST,TASKS_PER_NODE}
run --het-group=0,1 "$scratch/show" SLURM_JOB_{ID,NODELIST,NUM_NODES,CPUS_PER_NODE}
run --het-group=1 "$scratch/show" SLURM_{NTASKS,NODEID,JOB_NODELIST,JOB_ID} CUDA_VISIBLE_DEVICES
run -n1 "$scratch/show" SLURM_JOB_NODELIST CUDA_VISIBLE_DEVICES
run echo a : sh -c 'exit 3'
run --het-group=2 true || echo refused
run --het-group=1 true : --het-group=1 true || echo refused
LINES

claim "one MPI job spans the components"
body() {
    build hello hello.c mpicc.openmpi
    pxrun ../hello : ../hello >out
    has_lines 5 out
    grep -c ' of 5' out | is 5
}
check

claim "spawned children stay in their parents' component, unless they name a host or need the room"
body() {
    read -ra flags <<<"${FLAGS_FOR_PMIX:-$(pkg-config --cflags --libs pmix)}"
    build spawner spawner.c cc "${flags[@]}"
    pxrun --het-group=1 -n1 ../spawner 1 hostname | has '^n[23]$'
    SPAWN_HOST=n3 pxrun -n1 ../spawner 1 hostname | is n3
    pxrun -n1 -c4 ../spawner 3 hostname | sort -u | is n2 n3
}
check

claim "a preview has each component's own defaults, also from a saved allocation"
body() {
    places() {
        jq -r '.tasks[] | "\(.node) \(.cpus)"'
    }
    pxrun --dry-run=json --save-allocation=saved a : b | places >live
    is 'n1 0-1' 'n1 2-3' 'n2 0' 'n2 1' 'n3 0' <live
    pxrun --allocation=saved --dry-run=json a : b | places | diff live -
}
check

claim "a further try takes a spare of the same component, and the lists of hosts follow"
body() {
    for backend in agents srun; do
        pxrun --backend="$backend" --retries=1 -n1 true : -N1 -n1 -c1 sh -c '[ $PXRUN_TRY = 2 ] &&
            echo $(hostname) $SLURM_JOB_NODELIST $SLURM_JOB_NODELIST_HET_GROUP_1' | is 'n3 n[1,3,2] n[3,2]'
    done
}
check

claim "a component without GPUs does not get the list of the caller's"
body() {
    CUDA_VISIBLE_DEVICES=0,1 pxrun --het-group=1 -n1 -N1 sh -c 'echo "${CUDA_VISIBLE_DEVICES:-none}"' | is none
}
check

claim "a task's own pxrun finds the components too"
body() {
    pxrun --het-group=1 -N1 -n1 pxrun -n1 hostname | is n1
}
check

claim "a batch script runs on its first component, or on each with its own defaults"
body() {
    cat >job <<'JOB'
#!/bin/sh
#SBATCH -w n4 -n2 -c2
#SBATCH hetjob
#SBATCH -w n5 -n1 --gpus-per-task=1
pxrun echo first
pxrun echo a : sh -c 'echo b $SLURM_JOB_NODELIST $CUDA_VISIBLE_DEVICES'
pxrun --het-group=1 printenv SLURM_JOB_NODELIST
JOB
    submit
    sort log | is a a 'b n[4-5] 0' first first n5
}
check

claim "each side has its own files, and %j is its component's number"
body() {
    seq 50 >second
    pxrun -l -o first echo a : -o second -e errors.%t sh -c 'echo b; echo c >&2' | is
    sort first second errors.* | is {0,1}': a' 2:\ {b,c} 3:\ {b,c} 4:\ {b,c}
    mkdir 100%t elsewhere
    (cd 100%t && pxrun -D ../elsewhere -n1 true : -n1 -o unmoved echo here)
    is here <100%t/unmoved
    pxrun -n1 echo shown : -n1 -o none echo hidden | is shown
    pxrun --het-group=0,1 -n1 -o %j hostname
    cat "$SLURM_JOB_ID_HET_GROUP_0" "$SLURM_JOB_ID_HET_GROUP_1" | is n1 n2
}
check

finish
