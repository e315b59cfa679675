#!/bin/bash
# The profile of a site with GPUs, and NICs as a second resource.
. "$(dirname "$0")/lib.sh"
in_cluster -N 2 --topology "$source_dir/tests/placement/topologies/2x24-4gpu.xml" --gpus 4 --nics 2

# in_new_job 'SALLOC OPTIONS' LINE: both launchers agree on the line in such a job.
in_new_job() {
    local options
    read -ra options <<<"$1"
    export scratch
    export -f agree outcome has
    salloc -Q "${options[@]}" bash -ec 'agree "$0"' "$2"
}

while IFS='|' read -r job line; do
    claim "in a job of $job: $line"
    body() {
        in_new_job "$job" "$line"
    }
    check
done <<'LINES'
-N2 --gres=gpu:2|run -n2 "$scratch/show" CUDA_VISIBLE_DEVICES SLURM_GPUS_ON_NODE
-N2 --gres=gpu:1,nic:2|run -n2 "$scratch/show" CUDA_VISIBLE_DEVICES SLURM_STEP_NICS
-N2 --gres=nic:1|run -n2 "$scratch/show" CUDA_VISIBLE_DEVICES SLURM_STEP_NICS
-N1 -n4 --gpus-per-task=1|run printenv CUDA_VISIBLE_DEVICES
-N2 --gpus=5|run -n2 --gpus=5 sh -c 'echo $SLURMD_NODENAME $SLURM_GPUS_ON_NODE'
-N2 --gpus=5|pxrun true; run -n2 --gpus=5 sh -c 'echo $SLURMD_NODENAME $SLURM_GPUS_ON_NODE'
-N2 --gpus-per-node=2 --cpus-per-gpu=4|run -n2 "$scratch/show" CUDA_VISIBLE_DEVICES
-N2 -n6 --gpus-per-task=1 -c2|run sh -c 'echo $CUDA_VISIBLE_DEVICES | wc -w'
-N2 --exclusive --gpus-per-node=4|run -n8 --gpus-per-task=1 sh -c 'echo $SLURMD_NODENAME $CUDA_VISIBLE_DEVICES'
LINES

finish
