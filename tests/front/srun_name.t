#!/bin/bash
# Under the name srun: which lines are pxrun's, and how the others reach Slurm's srun.
# shellcheck disable=SC2016 # the tasks expand these
. "$(dirname "$0")/../tap.sh"
needs mpirun.openmpi mpirun.mpich ctest
in_cluster -N 2 --cpus 4
in_job -N2 --ntasks-per-node=2 -c2

slurms_srun=$(command -v srun)
mkdir as-srun
ln -s "$(command -v pxrun)" as-srun/srun
PATH=$scratch/as-srun:$PATH

# Prints who ran the step.
launcher='[ $SLURM_STEP_ID -ge 1000000 ] && echo pxrun || echo slurm'

# Stands for Slurm's srun, and keeps what it was given.
recorder() {
    if [[ $1 != --version ]]; then
        printf '%s\n' "$@" >arguments
        env | grep -v '^_=\|^SHLVL=' | sort >environment
        cat >input
    fi
}

claim "a step of the present job is pxrun's, also in a task; PXRUN_DISABLE makes it Slurm's"
body() {
    srun -N1 -n1 sh -c "$launcher" | is pxrun
    srun -N1 -n1 srun --overlap -N1 -n1 sh -c "$launcher" | is pxrun
    PXRUN_DISABLE=1 srun --overlap -N1 -n1 sh -c "$launcher" | is slurm
    srun --steps | has STEP
}
check

claim "questions are answered by Slurm's srun"
body() {
    for question in -V --help --usage --mpi=list; do
        cmp <(srun $question 2>&1) <("$slurms_srun" $question 2>&1)
    done
}
check

claim "what pxrun refuses is handed over untouched, with nothing printed, opened or read"
body() {
    write_script slurm/srun recorder
    export PATH=$scratch/as-srun:$PWD/slurm:$PATH
    echo kept >out
    for refused in --uid=0 --banana -nfour --test-only --jobid=99 -n999; do
        echo data | exits 0 srun -k -o out "$refused" 'a b' ''
        is -k -o out "$refused" 'a b' '' <arguments
        env | grep -v '^_=\|^SHLVL=' | sort | diff - environment
        cat input out stdout stderr | is data kept
    done
}
check

claim "a line that only srun accepts runs, and a site's policy is not handed over"
body() {
    srun -Q -n4 -N2 --ntasks-per-node=1 sh -c "$launcher" | is slurm{,,,}
    echo 'min-gpus = 1' >conf
    PXRUN_CONF=conf exits 1 srun true
    has 'policy' stderr
}
check

claim "a mistake in pxrun.conf stops the line, since srun would not keep the file's policy"
body() {
    for mistake in 'min-gpsu = 1' 'min-gpus = one'; do
        echo "$mistake" >conf
        PXRUN_CONF=conf exits 2 srun touch ran
        has 'conf:1' stderr
    done
    not test -e ran
}
check

claim "no link, copy or script makes it call itself for ever"
body() {
    mkdir copy
    cp "$(command -v pxrun)" copy/srun
    by_path() { exec srun "$@"; }
    cleaning() { exec env -i PATH="$PATH" srun "$@"; }
    two_faced() {
        [[ $2 != --version ]] || exec "$1" --version
        exec srun "${@:2}"
    }
    write_script by-path/srun by_path
    write_script cleaning/srun cleaning
    write_script two-faced/srun two_faced "$slurms_srun"
    traps=$scratch/as-srun:$PWD/by-path:$PWD/cleaning:$PWD/two-faced
    PATH=$traps:$PWD/copy:$PATH srun -V | has ^slurm
    PATH=$scratch/as-srun:$PWD/by-path:$PWD/two-faced exits 1 srun -V
    has "Slurm's srun is not on PATH" stderr
}
check

claim "--external-launcher and --whole give whole nodes under both names"
body() {
    for name in srun pxrun; do
        $name --external-launcher --mem=1 printenv SLURM_CPUS_ON_NODE | is 4 4
        $name --whole -N2 -n2 printenv SLURM_CPUS_ON_NODE | is 4 4
    done
}
check

# Slurm 23.11 and later set these in every job.
export OMPI_MCA_plm_slurm_args=--external-launcher HYDRA_LAUNCHER_EXTRA_ARGS=--external-launcher
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1

for mpirun in "mpirun.openmpi --bind-to none" mpirun.mpich; do
    claim "${mpirun%% *} starts its daemons through pxrun, on whole nodes"
    body() {
        $mpirun -n 4 sh -c "echo \$(hostname) \$SLURM_CPUS_ON_NODE \$($launcher)" | sort |
            is "n1 4 pxrun"{,} "n2 4 pxrun"{,}
    }
    check
done

claim "CTest runs its tests side by side, and its timeout ends only the one that hangs"
body() {
    meet='touch $0; until [ -e a -a -e b ]; do sleep 0.1; done'
    cat >CTestTestfile.cmake <<CMAKE
add_test(hangs srun --exact -N1 -n1 sleep 1000)
set_tests_properties(hangs PROPERTIES TIMEOUT 2)
add_test(a srun --exact -N1 -n1 sh -c [[$meet]] a)
add_test(b srun --exact -N1 -n1 sh -c [[$meet]] b)
add_test(after srun -N2 -n4 true)
set_tests_properties(after PROPERTIES DEPENDS hangs)
CMAKE
    exits 8 ctest -j3
    has '1 tests failed out of 4' stdout
    has 'hangs \(Timeout\)' stdout
}
check

finish
