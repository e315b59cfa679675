#!/bin/bash
# Debian's MPI libraries, and programs written elsewhere. `make check-conda` runs other libraries.
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/mpi/mpi.sh
. "$source_dir/tests/mpi/mpi.sh"
needs mpicc.openmpi mpicc.mpich hpcc /usr/bin/python3 lstopo-no-graphics
in_job_for_mpi
build openmpi mpi_cases.c mpicc.openmpi
build mpich mpi_cases.c mpicc.mpich

claims_for_open_mpi "Open MPI" "$scratch/openmpi"
END_BY_ABORT=1 claims_for_any_mpi MPICH "$scratch/mpich"

claim "MPICH: publishes names, and finalizes"
body() {
    pxrun -N1 -n2 ../mpich names | sort | is {0,1}" found somewhere"
}
check

claim "MPICH: a session spans the step"
body() {
    pxrun -N1 -n3 ../mpich session | is "session of 3"{,,}
}
check

claim "Open MPI: finalizes in silence, and runs twice in one task"
body() {
    for _ in 1 2 3; do pxrun -N1 -n4 sh -c '../openmpi world && ../openmpi world' 2>&1; done |
        cut -d' ' -f2 | uniq -c | has '^ *24 sum=6$'
}
check

claim "a task runs programs of different libraries in turn"
body() {
    pxrun -N1 -n2 sh -c '../mpich world && ../openmpi world && ../mpich world' | cut -d' ' -f2 |
        is sum=1{,,,,,}
}
check

claim "in a --pty shell whose peers have ended, MPI programs end and the shell lives"
body() {
    script='[ $SLURM_PROCID = 0 ] || exit 0; sleep 1; ../openmpi world; ../mpich world; echo alive'
    in_terminal "pxrun -N1 -n2 --pty sh -c '$script'" >out
    has 'cannot join the step.s other tasks: rank 1 has ended' out
    has '^0/1 sum=0' out
    has '^alive' out
    in_terminal "pxrun -N2 -n2 --pty sh -c '$script'" | has '^alive'
}
check

claim "a program that is itself the task of --pty still ends the step by aborting"
body() {
    exits 42 in_terminal "pxrun -N2 -n2 --pty ../openmpi fail abort 42"
}
check

claim "spawned ranks have their parents' prolog and Omni-Path key, and other steps another key"
body() {
    printf '#!/bin/sh\necho "export FROM_PROLOG=yes"\n' >prolog
    printf '#!/bin/sh\necho "$FROM_PROLOG $%s" >>seen; exec ../openmpi "$@"\n' \
        OMPI_MCA_orte_precondition_transports >wrapper
    chmod +x prolog wrapper
    pxrun -N2 -n2 --task-prolog=./prolog ./wrapper spawn 1 ./wrapper
    uniq -c seen | has '^ *3 yes [0-9a-f]{16}-[0-9a-f]{16}$'
    pxrun -n1 printenv OMPI_MCA_orte_precondition_transports >key
    lacks "$(<key)" seen
}
check

claim "a rank that exits with 0 but never finalizes does not leave the others waiting"
body() {
    exits 1 pxrun -N2 -n3 ../openmpi fail exit 0
    has 'rank 2 on n2 ended before MPI_Finalize' stderr
}
check

claim "a crash outranks the abort of a peer that noticed it first"
body() {
    pxrun -N2 -n2 --mpi=pmi2 bash -c 'echo $$ $PPID >pids.$PMI_RANK
        until [ -e go.$PMI_RANK ]; do sleep 0.02; done
        echo "cmd=abort exitcode=14" >&$PMI_FD; sleep 600' 2>stderr &
    eventually test -s pids.1
    read -r task server <pids.1
    kill -STOP "$server"
    kill -SEGV "$task"
    touch go.0
    eventually has 'aborted the step with code 14' stderr
    kill -CONT "$server"
    ends 139 $!
}
check

claim "-K0 leaves the other ranks running"
body() {
    exits 7 pxrun -K0 -n2 sh -c '[ $SLURM_PROCID = 1 ] && exec ../openmpi fail exit 7
        timeout 3 ../openmpi fail exit 7; echo outlived'
    has outlived stdout
}
check

claim "tasks that use no MPI outlive one that fails"
body() {
    exits 3 pxrun -N2 -n2 sh -c '[ $SLURM_PROCID = 0 ] && exit 3; sleep 2; echo outlived'
    is outlived <stdout
}
check

claim "a child that is not meant to use MPI may fail, and its parent goes on"
body() {
    exits 1 pxrun -n1 ../openmpi spawn-plain /bin/false
    is 'went on' <stdout
}
check

claim "with more ranks than CPUs, MPI yields, unless the user says otherwise"
body() {
    unset OMPI_MCA_mpi_yield_when_idle
    show='echo ${OMPI_MCA_mpi_yield_when_idle-unset}'
    pxrun -N1 -n4 sh -c "$show" | uniq | is unset
    pxrun -N1 -n5 -O sh -c "$show" | uniq | is 1
    OMPI_MCA_mpi_yield_when_idle=0 pxrun -N1 -n5 -O sh -c "$show" | uniq | is 0
}
check

claim "--export=NONE and --mpi=pmi2 still make one job"
body() {
    pxrun -N2 -n2 --export=NONE --mpi=pmi2 ../openmpi world | cut -d' ' -f2 | is sum=1{,}
}
check

claim "--torch names a free port on rank 0's node"
body() {
    pxrun --torch -w 'n[2-3]' -N2 -n4 /usr/bin/python3 -c '
import os, socket, time
env = os.environ
address = env["MASTER_ADDR"], int(env["MASTER_PORT"])
if env["RANK"] == "0":
    server = socket.create_server(address)
    peers = [server.accept() for _ in range(3)]
else:
    while socket.socket().connect_ex(address):
        time.sleep(0.05)
print(*(env[name] for name in ("RANK", "WORLD_SIZE", "LOCAL_RANK", "LOCAL_WORLD_SIZE")))' |
        sort | is "0 4 0 2" "1 4 1 2" "2 4 0 2" "3 4 1 2"
}
check

claim "mpi4py's benchmarks run on two nodes"
body() {
    pxrun -N2 -n4 /usr/bin/python3 -m mpi4py.bench helloworld | sort | cut -d' ' -f6- |
        is "0 of 4 on n1." "1 of 4 on n1." "2 of 4 on n2." "3 of 4 on n2."
    pxrun -N2 -n4 /usr/bin/python3 -m mpi4py.bench ringtest -n 1024 -l 10 | has 'time for 10 loops'
}
check

claim_timeout=240 claim "HPC Challenge verifies its results on two nodes"
body() {
    # Two lines of title, then HPL's parameters in its order, then PTRANS's.
    printf '%s\n' '' '' HPL.out 8 1 200 1 40 0 1 1 2 16.0 1 2 1 4 1 2 1 1 1 1 1 1 2 64 0 0 1 8 \
        '' 0 0 0 0 >hpccinf.txt
    pxrun -N2 -n2 hpcc
    has '^Success=1$' hpccoutf.txt
    has '^CommWorldProcs=2$' hpccoutf.txt
    lacks FAILED hpccoutf.txt
}
check

finish
