#!/bin/bash
# The load and memory of GPUs, from a stand-in for NVML and a stand-in for amdgpu's folders.
# With LONG=1 it also waits the five minutes for the notes on idle GPUs and cores.
. "$(dirname "$0")/../lib.sh"
needs jq
in_cluster -N 2 --topology "$source_dir/tests/placement/topologies/2x24-4gpu.xml" --gpus 4
in_job -N2 --exclusive --gpus-per-node=4

programs=$source_dir/tests/inspect
devices=$scratch/devices
mkdir "$devices"
build libnvidia-ml.so.1 nvml_stand_in.c cc -shared -fPIC -DFOLDER="\"$devices\""
export LD_LIBRARY_PATH=$scratch

# set_loads PERCENT...: of GPUs 0 to 3 of each node, which hold 10 MiB for each percent.
set_loads() {
    local bus
    for bus in 03 44 84 c4; do
        echo "$1 $(($1 * 10))" >"$devices/0000:$bus:00.0"
        shift
    done
}

loads_are() {
    pxrun --ranks=json | jq '.ranks[].gpu_percent' | is "$@"
}

last_record() {
    pxrun --steps=all,json | jq -r ".steps[-1] | $1"
}

for backend in agents srun; do
    claim "--ranks and the record have NVML's figures, and the idle rank comes first ($backend)"
    body() {
        set_loads 90 90 0 90
        pxrun --backend="$backend" -N1 --ntasks-per-gpu=1 --gpu-bind=map_gpu:0,1,2,3 sh -c "$hold" go >out &
        eventually loads_are 90 90 0 90
        # The ranks' shells and their sleeps take turns, which may part them for a moment.
        idle_rank_is_first() {
            pxrun --ranks | awk 'NR == 1 { for (i = 1; i <= NF; i++) if ($i == "GPU") c = i } NR == 2 { print $1, $c }' |
                is "2 0%"
        }
        eventually idle_rank_is_first
        has_peak() { last_record .max_gpu_mib | is 900; }
        eventually has_peak
        touch go
        ends 0 $!
        last_record '.gpus, .gpu_percent, .max_gpu_mib' | is 4 68 900
    }
    check
done

for trouble in hang crash; do
    claim "a library that does this costs a step nothing, and gives no figure: $trouble"
    body() {
        pxrun --stop
        touch "$devices/$trouble"
        trap 'rm "$devices/$trouble"' EXIT
        pxrun -N1 -n1 sh -c "$hold" go >out 2>errors &
        eventually test -e "$devices/called"
        rm "$devices/called"
        loads_are null
        touch go
        ends 0 $!
        is <errors
        last_record '.state, .gpu_percent, .max_gpu_mib' | is ok null null
        pxrun --stop
        eventually not pgrep -r RSD -x pxrund-gpus
    }
    check
done

claim "without the library there is no figure either"
body() {
    LD_LIBRARY_PATH='' pxrun -N1 -n1 sh -c "$hold" go >out 2>errors &
    eventually pgrep -x pxrund-gpus
    loads_are null
    touch go
    ends 0 $!
    is <errors
    last_record .gpu_percent | is null
    pxrun --stop
}
check

claim "amdgpu's files are read"
body() {
    mkdir -p sys/0000:c1:00.0
    echo 55 >sys/0000:c1:00.0/gpu_busy_percent
    echo $((300 << 20)) >sys/0000:c1:00.0/mem_info_vram_used
    unset "${!SLURM_@}" "${!CUDA_@}" "${!ROCR_@}"
    export PXRUN_BOOTSTRAP=local HWLOC_XMLFILE=$source_dir/tests/placement/topologies/epyc-8gcd.xml
    unshare -m sh -c 'mount --bind sys /sys/bus/pci/devices && exec "$@"' sh \
        pxrun --log=log -n2 --gpu-bind=map_gpu:0,1 sh -c "$hold" go >out &
    eventually loads_are 55 null
    has_peak() { pxrun --steps=json | jq '.steps[0].max_gpu_mib' | is 300; }
    eventually has_peak
    touch go
    ends 0 $!
    tail -n 1 log | jq '.gpu_percent, .max_gpu_mib' | is 55 300
}
check

if [[ -n ${LONG:-} ]]; then
    claim_timeout=400 claim "idle GPUs and idle cores get a note each after five minutes"
    body() {
        set_loads 90 0 0 0
        pxrun -n8 -c1 --gpu-bind=none sleep 315 2>gpus &
        pxrun -n2 -c8 --gres=none sleep 315 2>cores
        ends 0 $!
        is "pxrun: note: GPUs 1-3 of every node have been idle for 5 min, and only GPU 0 is used; try --gpus-per-task=1" <gpus
        has '^pxrun: note: the step has used 0.0 of its [0-9]+ cores for 5 min' cores
    }
    check
fi

finish
