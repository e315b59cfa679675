#!/bin/bash
# Tools of conda-forge that call srun, load modules or start containers. `make check-clients`
# installs them and runs this.
. "$(dirname "$0")/../tap.sh"
needs micromamba mpicc.openmpi
export CONDA_ENVS=${CONDA_ENVS:-$BUILD_DIR/conda}
# shellcheck source=tests/front/modules.sh
. "$source_dir/tests/front/modules.sh"

for package in submitit parsl environment-modules apptainer; do
    [[ -d $CONDA_ENVS/$package ]] ||
        micromamba create -q -y -p "$CONDA_ENVS/$package" -c conda-forge "$package" >&2 ||
        skip_all "micromamba cannot install $package"
done
in_cluster -N 2 --cpus 4
install_pxrun
claims_for_modules "Environment Modules" "$CONDA_ENVS/environment-modules/init/bash"

PATH=$prefix/libexec/pxrun/as-srun:$prefix/bin:$PATH
claim_timeout=180

# It warns that the cluster has no sacct.
claim "submitit runs a function on each task of a step of pxrun's"
body() {
    "$CONDA_ENVS/submitit/bin/python" "$source_dir/tests/front/clients/submitit_job.py" | grep -v sacct |
        is "0 n1 pxrun" "1 n1 pxrun" "2 n2 pxrun" "3 n2 pxrun"
}
check

claim "Parsl starts its workers in a step of pxrun's"
body() {
    PATH=$PATH:$CONDA_ENVS/parsl/bin "$CONDA_ENVS/parsl/bin/python" "$source_dir/tests/front/clients/parsl_job.py" |
        is "n1 pxrun" "n2 pxrun"
}
check

# The image is empty but for the host's system folders, so that nothing has to be downloaded.
claim "an MPI job runs in Apptainer containers, through the agents"
body() {
    mpicc.openmpi -o hello "$source_dir/tests/programs/hello.c"
    mkdir -p image/{usr,etc/alternatives,tmp,var/tmp,proc,sys,dev,root}
    touch image/only-in-the-image image/etc/{passwd,group,hosts,resolv.conf}
    for folder in bin lib lib64 sbin; do
        ln -s "usr/$folder" "image/$folder"
    done
    PATH=$PATH:$CONDA_ENVS/apptainer/bin OMPI_MCA_pml=ob1 pxrun --backend=agents -N2 -n4 \
        apptainer -s exec --userns --bind /usr,/etc/alternatives,/etc/openmpi image \
        sh -c 'test -e /only-in-the-image && exec ./hello' |
        cut -d, -f1 | sort | is "rank "{0..3}" of 4"
}
check

finish
