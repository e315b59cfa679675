#!/bin/bash
# Several programs in one step, and the lines that other tools write for srun.
. "$(dirname "$0")/../tap.sh"
needs cmake jq mpicc.openmpi
in_cluster -N 2 --cpus 8 --gpus 2
in_job -N2 --exclusive --gpus-per-node=2

claim "each part of a : b has its own size and environment"
body() {
    report='echo $0 ${X-unset} ${SLURM_CPUS_PER_TASK-}'
    pxrun -l -n1 -c1 sh -c "$report" a : -n4 -c2 --export=ALL,X=1 sh -c "$report" b | sort |
        is '0: a unset 1' {1..4}': b 1 2'
}
check

claim "and its own CPUs"
body() {
    pxrun --dry-run=json -n1 a : -n4 -c2 b >plan
    jq -r '.tasks[] | .node as $node | .cpus | split(",")[] | split("-") | map(tonumber) |
        range(first; last + 1) | "\($node):\(.)"' plan >cpus
    (($(wc -l <cpus) >= 9))
    sort cpus | uniq -d | is
}
check

claim "the parts are one MPI job"
body() {
    mpicc.openmpi -o hello "$source_dir/tests/programs/hello.c"
    pxrun -n1 ./hello : -n2 ./hello | cut -d, -f1 | sort | is 'rank '{0..2}' of 3'
}
check

claim "a --multi-prog file may have CRLF, tabs, blank lines, a BOM and no last newline"
body() {
    printf '\xef\xbb\xbf# ranks\r\n\r\n0\techo\tfirst\r\n  1-2  echo rest %%o' >programs
    pxrun -l -n3 --multi-prog programs | sort | is '0: first' '1: rest 0' '2: rest 1'
    tr -d '\n' <programs >old-mac
    pxrun -l -n3 --multi-prog old-mac | sort | is '0: first' '1: rest 0' '2: rest 1'
}
check

claim "one that leaves a rank out, or gives one twice, starts nothing"
body() {
    for ranks in 0 0-2,1; do
        echo "$ranks touch ran" >programs
        not pxrun -n3 --multi-prog programs 2>stderr
        has programs stderr
    done
    not test -e ran
}
check

claim "only a typed -n may leave its lines out"
body() {
    printf '%s\n' '0-1 echo first' '2-3 echo second' >programs
    SLURM_NTASKS=2 exits 1 pxrun --multi-prog programs
    has 'programs has a line for rank 3, but the step has 2 tasks' stderr
    pxrun -n2 --multi-prog programs | is first first
}
check

claim "a script on standard input"
body() {
    echo 'echo $SLURM_CPUS_PER_TASK' | pxrun -n1 --cpu-bind=q --cpus-per-task=4 sh -s | is 4
}
check

claim "unbuffered files for each task"
body() {
    pxrun --unbuffered --output out-%j-%t.log --error err-%j-%t.log sh -c 'hostname; echo error >&2'
    cat {out,err}-"$SLURM_JOB_ID"-{0,1}.log | is n1 n2 error error
}
check

claim "a workflow manager's step with a GPU for each task"
body() {
    pxrun --export=ALL -K1 --quit-on-interrupt --exact --nodes 1 --ntasks 2 --mem 0 \
        --gpus-per-task 1 --gpu-bind closest --nodelist=n2 \
        sh -c 'echo $(hostname) $CUDA_VISIBLE_DEVICES' | sort | is 'n2 0' 'n2 1'
}
check

claim "a climate model's line, with an old spelling"
body() {
    pxrun --label -n 8 -N 2 -c 2 --cpu_bind=cores -m plane=4 hostname | sort |
        is {0..3}': n1' {4..7}': n2'
}
check

claim "a CMake project's MPI tests"
body() {
    cp "$source_dir/tests/programs/hello.c" .
    cat >CMakeLists.txt <<'CMAKE'
        cmake_minimum_required(VERSION 3.21)
        project(hello C)
        find_package(MPI REQUIRED)
        add_executable(hello hello.c)
        target_link_libraries(hello MPI::MPI_C)
        enable_testing()
        add_test(NAME hello COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} 4
                 ${MPIEXEC_PREFLAGS} $<TARGET_FILE:hello> ${MPIEXEC_POSTFLAGS})
        set_tests_properties(hello PROPERTIES PASS_REGULAR_EXPRESSION "3 of 4, one of 2 on n2")
CMAKE
    cmake -B build -DMPIEXEC_EXECUTABLE=pxrun -DMPI_C_COMPILER=mpicc.openmpi
    cmake --build build
    ctest --test-dir build --output-on-failure | has '100% tests passed'
}
check

finish
