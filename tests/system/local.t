#!/bin/bash
# pxrun on a machine without Slurm, where the kernel really applies the masks.
. "$(dirname "$0")/../lib.sh"
needs mpicc.openmpi jq
build hello hello.c mpicc.openmpi
export PXRUN_BOOTSTRAP=local
# Commands with equal surroundings share a hub, and other tests may run meanwhile.
export ZE_AFFINITY_MASK=$$

claim "more ranks than CPUs just run, as one job"
body() {
    count=$(($(nproc) + 2))
    pxrun -n "$count" ../hello | cut -d, -f1 | sort -V | diff - <(seq -f "rank %g of $count" 0 $((count - 1)))
}
check

claim "the kernel's masks are the dry run's"
body() {
    for line in -n1 "-n$(nproc)" '-n1 -c1' '-n2 --cpu-bind=threads' '-n2 --cpu-bind=none'; do
        read -ra options <<<"$line"
        pxrun -Q "${options[@]}" --dry-run=json true | jq -er '.tasks[] | "\(.rank) \(.cpus)"' >plan
        pxrun -Q "${options[@]}" sh -c 'echo $SLURM_PROCID $(grep Cpus_allowed_list /proc/self/status | cut -f2)' |
            sort -n | diff plan -
    done
}
check

claim "the caller's own mask is the allocation"
body() {
    last=$(grep Cpus_allowed_list /proc/self/status | grep -Eo '[0-9]+$')
    taskset -c "$last" pxrun -n1 grep Cpus_allowed_list /proc/self/status | has "[[:space:]]$last$"
}
check

if [[ -e /proc/self/numa_maps ]]; then
    claim "the kernel's memory policy is the one asked for"
    body() {
        pxrun -n1 -c1 --mem-bind=local head -n1 /proc/self/numa_maps | has ' bind:[0-9]'
        pxrun -n1 -c1 --mem-bind=prefer,local head -n1 /proc/self/numa_maps | has ' prefer'
        pxrun -n1 -c1 head -n1 /proc/self/numa_maps | has ' default'
    }
    check
fi

claim "a verbose binding reports where each task is"
body() {
    exits 0 pxrun -n1 -c1 --cpu-bind=verbose,threads true
    has '^cpu-bind: rank 0 on .*: CPUs [0-9]+$' stderr
}
check

claim "nothing lingers"
body() {
    agent=$(pxrun -n1 sh -c 'ps -o ppid= -p $PPID')
    eventually is_gone "${agent// /}"
}
check

claim "-v shows each stage with its time"
body() {
    exits 0 pxrun -v -n1 true
    has '^pxrun: \[ *[0-9.]+ ms\] step [0-9]+ is placed: 1 task' stderr
    has 'all tasks run' stderr
}
check

# gpus_shown TOPOLOGY OPTION...: each task's visibility variables on that model machine.
gpus_shown() {
    HWLOC_XMLFILE=$1 pxrun "${@:2}" sh -c \
        'echo $SLURM_PROCID ${CUDA_VISIBLE_DEVICES-no} ${ROCR_VISIBLE_DEVICES-no} ${ZE_AFFINITY_MASK-no} ${HIP_VISIBLE_DEVICES-no}' |
        sort -n
}
topologies=$source_dir/tests/placement/topologies

claim "each vendor's GPUs are given through its own variable alone"
body() {
    unset ZE_AFFINITY_MASK CUDA_VISIBLE_DEVICES ROCR_VISIBLE_DEVICES
    export HIP_VISIBLE_DEVICES=7
    gpus_shown "$topologies/epyc-4gpu.xml" -n2 --gpus-per-task=1 | is "0 1 no no no" "1 0 no no no"
    gpus_shown "$topologies/epyc-8gcd.xml" -n1 --gpus-per-task=2 | is "0 no 0,1 no no"
    sed 's/\[10de:/[8086:/g' "$topologies/epyc-4gpu.xml" >intel.xml
    gpus_shown "$PWD/intel.xml" -n1 --gpus-per-task=1 | is "0 no no 0 no"
}
check

claim "GPUs that the caller has hidden stay hidden"
body() {
    CUDA_VISIBLE_DEVICES=3,2 gpus_shown "$topologies/epyc-4gpu.xml" --ntasks-per-gpu=1 |
        is "0 3 no no no" "1 2 no no no"
}
check

claim "a node of 2,048 CPUs works"
body() {
    HWLOC_SYNTHETIC='package:4 [numa] core:256 pu:2' pxrun -n2 --cpu-bind=verbose,sockets -m block:cyclic true 2>&1 |
        sed 's/.*: //' | sort | is "CPUs 0-511" "CPUs 512-1023"
    HWLOC_SYNTHETIC='package:4 [numa] core:256 pu:2' pxrun -n1 --cpu-bind=verbose,map_cpu:2047 true 2>&1 | has 'CPUs 2047$'
}
check

finish
