#!/bin/bash
# The installed scripts. That which proves an installation is run by an ordinary user, on real CPUs.
. "$(dirname "$0")/../lib.sh"
needs cc mpicc setpriv
in_cluster -N 2 --gpus 2

make -s -C "$BUILD_DIR" install DESTDIR="$scratch/root" >/dev/null || tap_bail_out "cannot install"
selftest=$(find "$scratch/root" -name selftest)
cc -shared -fPIC -o "$scratch/libcuda.so.1" "$source_dir/tests/front/fake_cuda.c"

# as_user STATUS [NAME=VALUE...] COMMAND...: in a job of that user's.
as_user() {
    chown nobody .
    exits "$1" setpriv --reuid=nobody --regid="$(id -g nobody)" --clear-groups \
        env HOME="$PWD" XDG_STATE_HOME="$PWD/state" PATH="${RIG_SLURM:+$RIG_SLURM/bin:}/usr/bin:/bin" \
        LD_LIBRARY_PATH="$scratch" salloc -Q -N2 --exclusive --gres=gpu:2 env "${@:2}"
}

claim "it passes, and leaves only a report that has no secret"
body() {
    as_user 0 MY_TOKEN=hunter2 SLURM_MY_TOKEN=hunter2 "$selftest"
    grep -c '^ok' stdout | is 14
    lacks SKIP stdout
    printf '%s\n' * | sed 's/[0-9]\+/JOB/' | is pxrun-selftest-JOB.txt stderr stdout
    has '^ok 14' pxrun-selftest-*.txt
    has '^# SelectType ' pxrun-selftest-*.txt
    lacks hunter2 pxrun-selftest-*.txt
}
check

claim "it fails where ranks, masks, GPUs, MPI, statuses or output are wrong"
body() {
    broken() {
        local words=("${@:2}")
        case $* in
        *hostname) words=("${words[@]/block,/cyclic,}") ;;
        *./gpus*) ;;
        *Cpus_allowed_list*) words=(--cpu-bind=map_cpu:0 "${words[@]}") ;;
        *./sum) words=(--mpi=none "${words[@]/#--ntasks=*/--ntasks=2}") ;;
        *'cat; echo'*) words=(--input=0 "${words[@]}") ;;
        *'? 3 : 0'*) exit 0 ;;
        *trap*) exit 1 ;;
        esac
        exec "$1" "${words[@]}"
    }
    write_script broken broken "$(realpath "${selftest%/*}/as-srun/srun")"
    as_user 1 BLIND=1 "$selftest" "$PWD/broken"
    grep '^not ok' stdout | cut -d' ' -f3 | xargs | is '1 2 3 4 6 7 8 9 10 11 12 13 14'
    has 'sees more than one GPU' pxrun-selftest-*.txt
}
check

claim "the scancel beside the link srun reaches pxrun's steps, and leaves the rest to Slurm's"
body() {
    job() {
        srun -n1 sh -c 'trap "exit 7" USR1; scancel -s USR1 $SLURM_JOB_ID.$SLURM_STEP_ID; sleep 30 & wait'
        echo $?
        scancel -V | cut -c1-5
    }
    write_script job job
    PATH=${selftest%/*}/as-srun:$PATH salloc -Q -N1 ./job | is 7 slurm
}
check

claim "it kills as Slurm's does, and takes the agents' number for that of the first step"
body() {
    job() {
        srun --overlap -n1 bash -c 'trap "exit 0" TERM; touch first; sleep 600 & wait' &
        local first=$!
        until [[ -e first ]]; do sleep 0.05; done
        srun --overlap -n1 sh -c 'scancel -n other $SLURM_JOB_ID.0 2>/dev/null || echo refused'
        srun --overlap -n1 sh -c 'scancel $SLURM_JOB_ID.0; sleep 0.5; echo lives'
        wait "$first"
        echo $?
    }
    write_script job job
    PATH=${selftest%/*}/as-srun:$PATH salloc -Q -N1 ./job | is refused lives 137
}
check

claim "outside a job it says how to run it"
body() {
    "$selftest" | has '^1\.\.0 # SKIP .*salloc'
}
check

finish
