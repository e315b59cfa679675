#!/bin/bash
# PyTorch's ways to train, through a crash, a hang and a lost node. `make check-conda` runs this.
. "$(dirname "$0")/../lib.sh"
needs micromamba jq
export CONDA_ENVS=${CONDA_ENVS:-$BUILD_DIR/conda}
[[ -d $CONDA_ENVS/training ]] ||
    micromamba create -q -y -p "$CONDA_ENVS/training" -c conda-forge pytorch-cpu lightning accelerate >&2 ||
    skip_all "micromamba cannot install PyTorch"
in_cluster -N 4 --cpus 2
in_job -N4 --exclusive --no-kill
export OMP_NUM_THREADS=1

for way in ddp lightning accelerate; do
    claim_timeout=900 claim "$way resumes after each fault, the loss of its master too, and learns what it would have"
    body() {
        local train=(--torch -N2 -n4 "$CONDA_ENVS/training/bin/python" "$programs/training.py" "$way") master
        mkdir calm
        pxrun -D calm "${train[@]}" | grep ^weights >expected
        FAULTS='crash hang wait' pxrun --retries=2 --hang-timeout=1 --log=log "${train[@]}" >out &
        eventually test -e waiting
        master=$(awk '/^try 3/ { node = $NF } END { print node }' out)
        on "$master" ip link set eth0 down
        ends 0 $!
        on "$master" ip link set eth0 up
        grep ^weights out | diff expected -
        jq -r 'select(.end) | .state' log | is failed hung lost ok
        grep -c ' step 0 ' out | is 1
        grep '^try 4' out | lacks "on $master"
        eventually pxrun -N4 -n4 true
    }
    check
done

finish
