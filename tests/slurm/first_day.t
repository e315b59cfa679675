#!/bin/bash
# The profile of a site with features, test_exec, NICs, a gres.conf in pieces, and a second cluster.
. "$(dirname "$0")/lib.sh"
in_cluster -N 3 --topology "$source_dir/tests/placement/topologies/2x8.xml" --gpu-cores '8-15 0-7' \
    --nics 2 --conf LaunchParameters=test_exec
if [[ -z ${SLURM_JOB_ID:-} ]]; then
    scontrol update node='n[1-3]' availablefeatures=cpu,bigmem activefeatures=cpu
    scontrol update node=n3 activefeatures=cpu,bigmem
    mv "$RIG/gres.conf" "$RIG/rig-gpus.conf"
    echo 'Include %c-gpus.conf' >"$RIG/gres.conf"
fi
in_job -N3 --exclusive --gres=gpu:2,nic:2 -C 'cpu|bigmem'

claim_lines <<'LINES'
run -N1 -n2 -C bigmem hostname
run -l -C 'cpu|bigmem' hostname
run -N1 -w n1 -B 2:2:1 hostname
run -N1 --gres=gpu:2,nic:1 -w n2 "$scratch/show" SLURM_STEP_NICS
LINES

claim "-C that no node or too few satisfy is refused, and each line of a list has its own"
body() {
    exits 1 pxrun -C bigmme touch ran
    has 'constraint=bigmme: no node has this feature' stderr
    exits 1 pxrun -N2 -C bigmem touch ran
    has '1 can be used after --constraint=bigmem' stderr
    not test -e ran
    printf '%s\n' '-C bigmem -- hostname'{,,} | pxrun -Q --each=- | is n3 n3 n3
}
check

claim "gres.conf is followed into the files that it includes"
body() {
    pxrun -Q -N1 -l --ntasks-per-gpu=1 printenv CUDA_VISIBLE_DEVICES | sort | is '0: 1' '1: 0'
}
check

claim "srun carries out blocks, cycles, planes and lists, though it first tests the program"
body() {
    for line in -n7 '-n7 -m cyclic' '-n12 -m plane=2' '-n7 -m plane=2' '-m arbitrary -w n3,n1,n3'; do
        read -ra options <<<"$line"
        pxrun -l "${options[@]}" hostname | sort >agents
        pxrun -l --backend=srun "${options[@]}" hostname | sort | diff agents -
    done
}
check

# There is no slurmdbd here to find another cluster by, so a script takes note of the request.
claim "after salloc -M, scontrol and sinfo are sent to the job's cluster"
body() {
    asked() {
        echo "${1##*/} ${SLURM_CLUSTERS-}" >>"$2"
        exec env -u SLURM_CLUSTERS "$1" "${@:3}"
    }
    for name in scontrol sinfo; do
        write_script "bin/$name" asked "$(command -v "$name")" "$PWD/asked"
    done
    rpc=$(srun -N1 -n1 printenv SLURM_WORKING_CLUSTER | cut -d: -f4) || rpc=$((45 << 8))
    pxrun --stop
    PATH=$PWD/bin:$PATH SLURM_WORKING_CLUSTER=rig:login:6817:$rpc pxrun -N1 -C bigmem hostname | is n3
    sort -u asked | is 'scontrol rig' 'sinfo rig'
    pxrun --stop
}
check

claim "with -k, a step outlives one of its nodes"
body() {
    pxrun -k -K sh -c "$hold; hostname" go >out 2>stderr &
    eventually has_lines 3 out
    kill -KILL "$(agent_pid n2)"
    eventually has 'n2.*the other tasks go on' stderr
    touch go
    ends 1 $!
    grep -v ready out | sort | is n1 n3
}
check

finish
