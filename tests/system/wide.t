#!/bin/bash
# The kernel agrees with the plan on a large node whose jobs are confined by cgroups. This needs a
# throw-away virtual machine with 128 CPUs in 4 NUMA nodes and cgroup v2, which says so with
# BIGVM=1. An emulated one will do, but is too slow for `make check`.
. "$(dirname "$0")/../lib.sh"
needs jq
[[ -n ${BIGVM:-} && $(nproc --all) == 128 ]] || skip_all "this is no virtual machine with 128 CPUs"
in_cluster -N 2 --cgroups --topology "$source_dir/tests/placement/topologies/epyc-8gcd.xml" \
    --gpu-cores '48-55 56-63 16-23 24-31 0-7 8-15 32-39 40-47'
claim_timeout=1200

whereabouts() {
    local cpus policy more gpu usable=() index gpus=''
    cpus=$(awk '$1 == "Cpus_allowed_list:" { print $2 }' /proc/self/status)
    read -r _ policy more _ </proc/self/numa_maps
    [[ ${more%:*} != '(many)' ]] || policy=$policy:${more#*:}
    for gpu in {0..7}; do
        # These devices have no driver, so only the cgroup's refusal tells them apart.
        [[ $({ true <"/run/rig/dev/gpu$gpu"; } 2>&1) == *'not permitted'* ]] || usable+=("$gpu")
    done
    # Behind a device cgroup, the vendor's library counts only those that it can open.
    for index in ${ROCR_VISIBLE_DEVICES//,/ }; do
        gpus+=,${usable[index]}
    done
    echo "$SLURM_PROCID $SLURMD_NODENAME $cpus $policy [${gpus#,}]"
}
write_script whereabouts whereabouts

# agrees OPTIONS...: each argument is a command line.
agrees() {
    local line options
    set -euo pipefail
    for line; do
        read -ra options <<<"$line"
        pxrun -Q "${options[@]}" --dry-run=json true | jq -r '.tasks[] | "\(.rank) \(.node) \(.cpus) " +
            ([.memory_policy, .memory_nodes // empty | select(. != "")] | join(":")) + " \(.gpus)"' >plan
        pxrun -Q "${options[@]}" ../whereabouts | sort -n >seen
        echo "== $line"
        grep . seen
        diff plan seen
    done
}
write_script agrees agrees

claim "on whole nodes, masks, memory policy and GPUs are the dry run's"
body() {
    salloc -Q -N2 --exclusive --gpus=16 ../agrees --ntasks-per-gpu=1 \
        '--ntasks-per-gpu=1 -c4 --hint=nomultithread --mem-bind=local' \
        '-N1 -n4 --cpu-bind=ldoms --mem-bind=map_mem:3,2,1,0' \
        '-N1 -n2 --cpu-bind=list:1-7:9-15 --gpus-per-task=1 --mem-bind=prefer,local' \
        '-N1 -n3 -c3 --cpu-bind=threads -m block:fcyclic' '-N1 -n2 --gpus-per-task=4 --mem-bind=local'
}
check

claim "so they are on part of a node, beside another job"
body() {
    salloc -Q -N1 -wn1 -n1 -c40 --gpus=3 salloc -Q -N1 -wn1 -n1 -c48 --gpus=3 \
        env -u SLURM_NTASKS -u SLURM_NPROCS -u SLURM_CPUS_PER_TASK ../agrees --ntasks-per-gpu=1 \
        '--ntasks-per-gpu=2 -c2 --mem-bind=local' '-n5 --cpu-bind=cores' '-n2 --cpu-bind=none' \
        '-n2 --gpus-per-task=1 --cores-per-task=3 --mem-bind=local'
}
check

finish
