#!/bin/bash
# The variables that name a task's GPUs and NICs. The machine is a model with four of each.
. "$(dirname "$0")/../slurm/lib.sh"
export PXRUN_BOOTSTRAP=local HWLOC_XMLFILE=$source_dir/tests/placement/topologies/epyc-4gpu.xml

shown() {
    local options
    read -ra options <<<"$1"
    pxrun "${options[@]}" "$scratch/show" "${@:2}" | sort -n
}
each_domain='-n4 --cpu-bind=map_ldom:0,1,2,3 --accel-bind=n'

claim "--accel-bind=n names each task's nearest NIC, but not to NCCL"
body() {
    shown "$each_domain" UCX_NET_DEVICES FI_VERBS_DEVICE_NAME NCCL_IB_HCA | is \
        "0 UCX_NET_DEVICES=mlx5_3:1 FI_VERBS_DEVICE_NAME=mlx5_3 NCCL_IB_HCA=unset" \
        "1 UCX_NET_DEVICES=mlx5_2:1 FI_VERBS_DEVICE_NAME=mlx5_2 NCCL_IB_HCA=unset" \
        "2 UCX_NET_DEVICES=mlx5_1:1 FI_VERBS_DEVICE_NAME=mlx5_1 NCCL_IB_HCA=unset" \
        "3 UCX_NET_DEVICES=mlx5_0:1 FI_VERBS_DEVICE_NAME=mlx5_0 NCCL_IB_HCA=unset"
    shown -n1 UCX_NET_DEVICES | is "0 UCX_NET_DEVICES=unset"
}
check

claim "equally near NICs are all given, or taken in turn by a library that wants one"
body() {
    shown '-n2 --cpu-bind=none --accel-bind=n' UCX_NET_DEVICES | tr '=,' '\n' | grep mlx | sort | uniq -c |
        xargs | is "2 mlx5_0:1 2 mlx5_1:1 2 mlx5_2:1 2 mlx5_3:1"
    shown '-n4 --cpu-bind=none --accel-bind=n' PSM3_NIC | cut -d= -f2 | sort | is mlx5_{0..3}
}
check

claim "a value that is set is only narrowed"
body() {
    UCX_NET_DEVICES=mlx5_3:2,mlx5_0:1,eth0 shown "$each_domain" UCX_NET_DEVICES >out
    has '^0 UCX_NET_DEVICES=mlx5_3:2,eth0$' out
    has '^3 UCX_NET_DEVICES=mlx5_0:1,eth0$' out
    lacks 'mlx5_[12]' out
    UCX_NET_DEVICES=^mlx5_3:1 shown "$each_domain" UCX_NET_DEVICES >out
    has '^1 UCX_NET_DEVICES=mlx5_2:1$' out
    lacks mlx5_3 out
    UCX_NET_DEVICES=eth0 shown '-n1 --accel-bind=n' UCX_NET_DEVICES | is "0 UCX_NET_DEVICES=eth0"
}
check

claim "only active ports are named, and only those of one network"
body() {
    port() {
        printf '<info name="Port%sState" value="%s"/><info name="Port%sLID" value="%s"/>' "$1" "$2" "$1" "$3"
    }
    sed -e "/mlx5_3/s|/>|>$(port 1 1 0x0)</object>|" -e "/mlx5_2/s|/>|>$(port 1 1 0x0)$(port 2 4 0x7)</object>|" \
        -e "/mlx5_1/s|/>|>$(port 1 4 0x0)</object>|" -e "/mlx5_0/s|/>|>$(port 1 4 0x8)$(port 2 4 0x9)</object>|" \
        "$HWLOC_XMLFILE" >node.xml
    HWLOC_XMLFILE=$PWD/node.xml shown "$each_domain" UCX_NET_DEVICES | cut -d= -f2 |
        is mlx5_0:1,mlx5_0:2,mlx5_2:2 mlx5_2:2 mlx5_0:1,mlx5_0:2,mlx5_2:2 mlx5_0:1,mlx5_0:2
}
check

claim "Intel's GPUs are cards, or all of a card's tiles where the caller counts those, or one that is not there"
body() {
    sed -E '/\[10de:/{s/10de:..../8086:0bd5/; s|/>|><info name="TileCount" value="2"/></object>|}' \
        "$HWLOC_XMLFILE" >node.xml
    export HWLOC_XMLFILE=$PWD/node.xml
    two='-n2 --gpu-bind=map_gpu:0,3'
    shown "$two" ZE_AFFINITY_MASK ZE_FLAT_DEVICE_HIERARCHY ZE_ENABLE_PCI_ID_DEVICE_ORDER | is \
        '0 ZE_AFFINITY_MASK=0 ZE_FLAT_DEVICE_HIERARCHY=COMPOSITE ZE_ENABLE_PCI_ID_DEVICE_ORDER=1' \
        '1 ZE_AFFINITY_MASK=3 ZE_FLAT_DEVICE_HIERARCHY=COMPOSITE ZE_ENABLE_PCI_ID_DEVICE_ORDER=1'
    ZE_FLAT_DEVICE_HIERARCHY=FLAT shown "$two" ZE_AFFINITY_MASK | is '0 ZE_AFFINITY_MASK=0,1' '1 ZE_AFFINITY_MASK=6,7'
    shown '-n1 --gres=none' ZE_AFFINITY_MASK | is '0 ZE_AFFINITY_MASK=1024'
}
check

claim "a node without such NICs says so"
body() {
    HWLOC_XMLFILE=${HWLOC_XMLFILE%/*}/2x8.xml exits 0 pxrun -n1 --accel-bind=n true
    has 'accel-bind=n sets no variable' stderr
}
check

claim "a GPU variable in --export arrives, but a bare name does not replace the task's own GPU"
body() {
    shown '-n1 --gpus-per-task=1 --export=ALL,HIP_VISIBLE_DEVICES=1,CUDA_VISIBLE_DEVICES=2' \
        HIP_VISIBLE_DEVICES CUDA_VISIBLE_DEVICES | is "0 HIP_VISIBLE_DEVICES=1 CUDA_VISIBLE_DEVICES=2"
    HIP_VISIBLE_DEVICES=1 CUDA_VISIBLE_DEVICES=2,3 \
        shown '-n1 --gpus-per-task=1 --export=ALL,HIP_VISIBLE_DEVICES,CUDA_VISIBLE_DEVICES' \
        HIP_VISIBLE_DEVICES CUDA_VISIBLE_DEVICES | has '^0 HIP_VISIBLE_DEVICES=1 CUDA_VISIBLE_DEVICES=[23]$'
    shown '-n2 --gpus-per-task=1 --export=ALL,CUDA_VISIBLE_DEVICES=0' CUDA_VISIBLE_DEVICES 2>err |
        cut -d= -f2 | sort -u | wc -l | is 2
    has 'CUDA_VISIBLE_DEVICES in --export is not used' err
}
check

finish
