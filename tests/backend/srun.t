#!/bin/bash
# srun carries out the plan: what ranks get, and what Slurm and its plugins see.
# shellcheck source=tests/backend/lib.sh
. "$(dirname "$0")/lib.sh"
needs cc jq mpicc.openmpi mpicc.mpich
build_plugin
site_prolog() {
    [[ -n ${PROLOG_LOG:-} ]] || return 0
    echo "$SLURM_PROCID" >>"$PROLOG_LOG"
    echo "export THREADS=$SLURM_CPUS_PER_TASK"
    echo "print hello from the site"
}
write_script "$scratch/site-prolog" site_prolog
in_cluster -N 3 --cpus 2 --gpus 2 --conf "PlugStackConfig=$scratch/plugstack.conf" \
    --conf "TaskProlog=$scratch/site-prolog" --conf KillOnBadExit=1 --conf WaitTime=1
in_job -N3 --exclusive --gpus-per-node=2

claim "each rank has the node, mask, memory policy and GPUs that the agents give it"
body() {
    alike -n5 -m cyclic --gpus-per-task=1 "$scratch/describe"
    alike -n4 -m arbitrary -w n3,n1,n3,n2 --mem-bind=local "$scratch/describe"
    has '^0 n3 [01] bind' srun
    alike -N1 -n5 -O -w n2 "$scratch/describe"
    alike -n1 -c2 -w n2 "$scratch/describe" : -n2 -w n1 --gpus-per-task=1 "$scratch/describe"
}
check

claim "and the same variables, but for those that name the step"
body() {
    variables() {
        pxrun "$@" -l env | grep -Ev '^[0-9]: (PMI|PXRUN_STEP_|SLURM_(STEP_?ID|TASK_PID)=)' |
            grep -Ev '^[0-9]: (SLURM_(SRUN_COMM_|STEP_LAUNCHER_PORT|SCRIPT_CONTEXT|.*_PACK_GROUP)|OMPI_MCA_.*(dir|key|tmp|transports))' | sort
    }
    for line in '-n3 -m arbitrary -w n3,n1,n3' '-n2 -c2 --gpus-per-task=1 --export=NONE'; do
        # shellcheck disable=SC2086 # a line is several words
        for backend in agents srun; do variables --backend=$backend $line >$backend; done
        diff agents srun
        has SLURM_PROCID=0 srun
    done
}
check

claim "Slurm knows the step by its name and by SLURM_STEP_ID, and gives it all of a node's GPUs"
body() {
    pxrun --backend=srun -J mine -n1 --gpus-per-task=1 sh -c '
        squeue -hs -o "%i %j" | grep -c "^$SLURM_JOB_ID.$SLURM_STEP_ID mine"
        echo $CUDA_VISIBLE_DEVICES
        tr "\0" "\n" </proc/$PPID/environ | grep ^SLURM_STEP_GPUS=' | is 1 0 SLURM_STEP_GPUS=0,1
}
check

claim "a plugin's option chooses srun, and the ranks run in a container that lacks pxrun"
body() {
    OUTSIDE=1 pxrun --jail="$prefix" -N2 --ntasks-per-gpu=1 \
        sh -c 'echo $JAIL ${OUTSIDE-} $(ls "$0") $(pwd -P) $(hostname) $CUDA_VISIBLE_DEVICES' "$prefix" |
        sort | is "yes /usr n1 0" "yes /usr n1 1" "yes /usr n2 0" "yes /usr n2 1"
    pxrun --jail="$prefix" --jail-remap -n1 id -u | is 1
}
check

claim "so does an option that the job has passed on, whatever --export says"
body() {
    export _SLURM_SPANK_OPTION_jail_jail=$prefix SLURM_SPANK__SLURM_SPANK_OPTION_jail_jail=$prefix
    pxrun -n2 --export=NONE /usr/bin/printenv JAIL | is yes yes
    exits 1 pxrun --backend=agents true
    has 'SPANK_OPTION_jail_jail needs a step of Slurm.*--backend=agents' stderr
}
check

claim "-v and --explain say which back end runs the step, and why"
body() {
    pxrun -v -n1 --jail="$prefix" true 2>&1 | has 'back end: srun, because --jail'
    pxrun --explain -n1 --backend=srun true 2>&1 | has 'back end: srun, as --backend asks'
    pxrun --explain -n1 true 2>&1 | has 'back end: agents'
}
check

claim "Open MPI and MPICH run in the container, and know their node's ranks, with no --mpi"
body() {
    build openmpi hello.c mpicc.openmpi
    pxrun --jail="$prefix" -n3 -m arbitrary -w n2,n1,n2 "$scratch/openmpi" | sort |
        is "rank 0 of 3, one of 2 on n2" "rank 1 of 3, one of 1 on n1" "rank 2 of 3, one of 2 on n2"
    pxrun --jail="$prefix" --jail-remap -N2 -n2 "$scratch/openmpi" | has "rank 1 of 2"
    # Debian's MPICH hangs in MPI_Finalize across nodes, under any launcher.
    build mpich hello.c mpicc.mpich
    pxrun --jail="$prefix" -N1 -n2 -w n3 "$scratch/mpich" | sort | is "rank "{0,1}" of 2, one of 2 on n3"
}
check

claim "plugins see each rank's own end, and have finished when pxrun returns"
body() {
    exits 138 pxrun --jail-log="$PWD/log" -n3 -K0 -W0 \
        sh -c 'case $SLURM_PROCID in 1) exit 7 ;; 2) kill -USR1 $$ ;; esac'
    sort log | is finished "rank 0: 0" "rank 1: 1792" "rank 2: 10"
    lacks srun stderr
}
check

claim "the site's KillOnBadExit and WaitTime are pxrun's to apply"
body() {
    exits 3 pxrun --backend=srun -N2 -n2 -K0 -W0 sh -c '[ $SLURM_PROCID = 1 ] || exit 3; sleep 2; echo alive'
    is alive <stdout
}
check

claim "a container that fails on one node ends the step, with the plugin's words"
body() {
    exits 1 pxrun --jail-fail=2 -N3 -n3 sleep 100
    has 'jail: no image for rank 2' stderr
    has 'on n3: .*rank 2' stderr
    eventually slurm_steps_are
    eventually no_files_are_left
}
check

claim "a line that srun refuses fails with srun's words, and runs nothing"
body() {
    exits 1 pxrun --cpu-freq=nonsense -n2 touch ran
    has 'srun: error: .*nonsense' stderr
    has 'before the tasks had started' stderr
    [[ ! -e ran ]]
}
check

claim "the site's TaskProlog runs once for each rank, and the user's runs in the container"
body() {
    mine() { echo "export SEEN=$JAIL,$CUDA_VISIBLE_DEVICES,$SLURM_TASK_PID"; }
    write_script mine mine
    PROLOG_LOG=$PWD/log pxrun --jail="$prefix" -N2 -n2 -c2 --gpus-per-task=1 --task-prolog="$PWD/mine" \
        sh -c '[ "$SEEN" = yes,0,$$ ] && echo $THREADS' | sort |
        is 2 2 "hello from the site" "hello from the site"
    sort log | is 0 1
}
check

claim "both back ends share the queue, --steps and --cancel"
body() {
    pxrun --backend=srun -J first -N3 sh -c "$hold" never >ready &
    first=$!
    eventually has_lines 3 ready
    pxrun -N1 -n1 touch second &
    second=$!
    eventually steps_are waiting 1
    pxrun --cancel=first
    ends 143 "$first"
    ends 0 "$second"
    eventually slurm_steps_are
}
check

claim "scancel reaches the step: a signal comes once, and a kill is told as Slurm's"
body() {
    pxrun --backend=srun -J target -N3 -n3 \
        perl -e '$| = 1; $SIG{USR1} = sub { print "got\n" }; print "ready\n"; sleep 1 while 1' >out 2>err &
    pid=$!
    eventually has_lines 3 out
    scancel --signal=USR1 "$(slurm_step_named target)"
    eventually has_lines 6 out
    scancel "$(slurm_step_named target)"
    not wait "$pid"
    sort out | is got got got ready ready ready
    has 'STEP .* CANCELLED|Slurm has cancelled' err
}
check

claim "so it is when Slurm gives no reason, as happens on a busy node"
body() {
    no_reason() {
        { "$@" 2>&1 >&3 | sed -u '/STEP .* CANCELLED/d' >&2; } 3>&1
    }
    write_script bin/srun no_reason "$(command -v srun)"
    pxrun --stop
    PATH=$PWD/bin:$PATH pxrun --backend=srun -J target -n1 sh -c 'echo ready; exec sleep 60' \
        >out 2>err &
    pid=$!
    eventually has_lines 1 out
    scancel "$(slurm_step_named target)"
    ends 137 "$pid"
    pxrun --stop
    has 'Slurm has cancelled the step' err
}
check

claim "an srun that fails after its tasks fails that step, and no other"
body() {
    fails_late() {
        "$@"
        [[ $* == */proc/self/fd/0* ]] && sleep 0.3 && exit 3
    }
    write_script bin/srun fails_late "$(command -v srun)"
    pxrun --stop
    PATH=$PWD/bin:$PATH pxrun -N1 -n1 --overlap sh -c "$hold" go >out &
    eventually has ready out
    exits 1 pxrun --backend=srun -N1 -n1 true
    has 'srun exited with status 3, although the tasks had succeeded' stderr
    touch go
    ends 0 $!
    pxrun --stop
}
check

claim "a caller's directory that hangs holds up only that caller's step"
body() {
    cc -shared -fPIC -o hang.so "$source_dir/tests/backend/hanging_directory.c"
    mkdir hung
    pxrun --stop
    LD_PRELOAD=$PWD/hang.so ASAN_OPTIONS=${ASAN_OPTIONS:-}:verify_asan_link_order=0 pxrun true
    (cd hung && exec pxrun --backend=srun -N1 -n1 --exact true) &
    eventually test -e hung.entered
    pxrun -N1 -n1 --overlap echo other | is other
    rm hung.entered
    ends 0 $!
    pxrun --stop
}
check

claim "--bcast runs a copy of a program that only this host has"
body() {
    cp /bin/hostname /dev/shm/mine
    pxrun -w n1,n2 -n2 --bcast=/tmp/sent /dev/shm/mine | sort | is n1 n2
    PATH=/dev/shm:$PATH pxrun -N1 -n1 -w n3 --bcast --compress mine | is n3
    ls slurm_bcast_*
    exits 1 pxrun -n1 --bcast=/nowhere/sent /dev/shm/mine
    has 'sbcast' stderr
    exits 127 pxrun -n1 --bcast missing
    has 'no program missing' stderr
    rm /dev/shm/mine
}
check

claim "Cray's PMI is Slurm's for several tasks, and the agents' for one"
body() {
    pxrun --mpi=cray_shasta -n3 -m arbitrary -w n1,n2,n1 \
        sh -c 'test -s $PALS_APINFO && echo $PALS_RANKID $PALS_NODEID ${PMIX_RANK-}' |
        sort | is "0 0" "1 1" "2 0"
    pxrun -v --mpi=cray_shasta -n2 true 2>&1 | has "back end: srun, because Cray's PMI"
    pxrun -v --mpi=cray_shasta -n1 true 2>&1 | has 'back end: agents'
}
check

claim "an srun inside a task is not misled by how the task was started"
body() {
    pxrun --backend=srun -n3 -m arbitrary -w n3,n1,n3 sh -c 'echo ${SLURM_OVERCOMMIT-no}' | is no no no
    pxrun --backend=srun -N1 -n1 srun --overlap -N1 -n1 true
}
check

finish
