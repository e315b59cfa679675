#!/bin/bash
# The MPI libraries and PyTorch of conda-forge. `make check-conda` installs them and runs this.
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/mpi/mpi.sh
. "$source_dir/tests/mpi/mpi.sh"
needs micromamba gcc lstopo-no-graphics
export CONDA_ENVS=${CONDA_ENVS:-$BUILD_DIR/conda}

# Open MPI 4 comes with a libpmix of its own, of version 3.
for entry in openmpi:openmpi=5 openmpi4:openmpi=4 mpich:mpich=5 mvapich impi_rt pytorch-cpu; do
    [[ -d $CONDA_ENVS/${entry%:*} ]] ||
        micromamba create -q -y -p "$CONDA_ENVS/${entry%:*}" -c conda-forge "${entry#*:}" >&2 ||
        skip_all "micromamba cannot install ${entry#*:}"
done
in_job_for_mpi

export OMPI_CC=gcc MPICH_CC=gcc
export OMPI_MCA_btl=^ofi FI_PROVIDER=tcp # no fabric here either
for library in openmpi openmpi4 mpich mvapich; do
    build "$library" mpi_cases.c "$CONDA_ENVS/$library/bin/mpicc" -Wl,-rpath,"$CONDA_ENVS/$library/lib"
done
# Intel's runtime has no headers, but it keeps to MPICH's interface.
export I_MPI_ROOT=$CONDA_ENVS/impi_rt
build intel mpi_cases.c gcc -I"$CONDA_ENVS/mpich/include" "$I_MPI_ROOT/lib/libmpi.so.12" \
    -Wl,-rpath,"$I_MPI_ROOT/lib"

claims_for_open_mpi "Open MPI 5" "$scratch/openmpi"
claims_for_any_mpi "Open MPI 4 with PMIx 3" "$scratch/openmpi4"
claims_for_any_mpi "MPICH 5" "$scratch/mpich"
claims_for_any_mpi MVAPICH "$scratch/mvapich"
export FI_PROVIDER_PATH=$I_MPI_ROOT/lib
claims_for_any_mpi "Intel MPI" "$scratch/intel"

claim "Intel MPI: runs twice through PMI-2, and through PMIx"
body() {
    for library in libpmi2.so.0 libpmix.so.2; do
        I_MPI_PMI_LIBRARY=$(cc -print-file-name=$library) \
            pxrun -N2 -n3 sh -c '../intel world && ../intel world' | cut -d' ' -f2 | is sum=3{,,,,,}
        I_MPI_PMI_LIBRARY=$(cc -print-file-name=$library) \
            pxrun -N2 -n8 -m cyclic ../intel world | neighbours | is n1=0x55 n2=0xaa
    done
}
check

claim_timeout=300 claim "Intel MPI: ranks find their nodes when the map is too long for PMI"
body() {
    pxrun -O -N2 -n260 -m cyclic ../intel attributes | wc -l | is 260
}
check
unset FI_PROVIDER_PATH

claim "Open MPI 4 with PMIx 3: programs follow each other where the first has a shared store"
body() {
    PMIX_MCA_gds=^hash pxrun -N1 -n3 sh -c 'for i in 1 2 3; do ../openmpi4 world || exit; done' |
        grep -c sum=3 | is 9
}
check

claim "a task runs programs of all libraries in turn"
body() {
    pxrun -N2 -n3 sh -c 'for library in openmpi mpich openmpi4 mvapich openmpi; do
        ../$library world || exit; done' | grep -c sum=3 | is 15
}
check

claim "MPICH 5: sessions span the nodes, one after another"
body() {
    pxrun -N2 -n3 ../mpich two-sessions | is "session of 3"{,,,,,}
    pxrun -N2 -n3 --mpi=pmi2 sh -c '../mpich two-sessions && true' | is "session of 3"{,,,,,}
}
check

claim "MPICH 5: children are spawned across nodes, and spawn in turn"
body() {
    export MPIR_CVAR_CH4_NETMOD=ofi # it cannot connect over UCX
    pxrun -N2 -n2 ../mpich spawn 4 | grep -c '6 together' | is 6
    pxrun -n1 ../mpich descend 3 | sort | is "generation "{1,2,3}
}
check

claim "Open MPI 5: a graph is reordered across nodes, also in a step too large for the maps"
body() {
    for limit in 2 1; do
        PXRUN_PMIX_MAP_LIMIT=$limit pxrun -N2 -n2 ../openmpi graph | is "graph of 2"{,}
    done
}
check

claim "Open MPI 5: under -K0 the survivors of ULFM go on, and the status shows the death"
body() {
    for nodes in 1 2; do
        OMPI_MCA_mpi_ft_enable=1 exits 137 pxrun -K0 -N$nodes -n4 ../openmpi shrink
        is "3 survive"{,,} <stdout
    done
}
check

if pxrun -n1 printenv PMIX_VERSION | grep -q '^4'; then
    claim "Open MPI 5: a session fails, and pxrun says that it needs a newer libpmix"
    body() {
        for nodes in 1 2; do
            not pxrun -N$nodes -n3 ../openmpi session 2>stderr
            has 'with libpmix 5, but pxrun was built with libpmix 4.*--with-pmix' stderr
        done
    }
    check
else
    claim "Open MPI 5: a session spans the nodes"
    body() {
        pxrun -N2 -n3 ../openmpi session | is "session of 3"{,,}
        pxrun -N1 -n3 ../openmpi session | is "session of 3"{,,}
    }
    check
fi

claim_timeout=180 claim "PyTorch adds a tensor up over two nodes"
body() {
    pxrun --torch -N2 -n4 "$CONDA_ENVS/pytorch-cpu/bin/python" -c '
import torch, torch.distributed as group
group.init_process_group("gloo")
total = torch.tensor([group.get_rank() + 1])
group.all_reduce(total)
print(total.item())
group.destroy_process_group()' | is 10{,,,}
}
check

finish
