#!/bin/bash
# The whole path on a Slurm cluster: one srun, lingering agents, and the job as they report it.
. "$(dirname "$0")/../lib.sh"
needs mpicc.openmpi jq
in_cluster -N 4 --cpus 4 --gpus 2 --ssh
build hello hello.c mpicc.openmpi

where() {
    local masks
    IFS=, read -ra masks <<<"$SLURM_CPU_BIND_LIST"
    echo "$SLURM_PROCID $SLURMD_NODENAME gpu=${CUDA_VISIBLE_DEVICES-unset} ${masks[SLURM_LOCALID]}"
}
write_script where where

ranks=()
for rank in {0..7}; do ranks+=("rank $rank of 8, one of 2 on n$((rank / 2 + 1))"); done

claim "a task for each GPU makes one MPI job, in blocks"
body() {
    salloc -Q -N4 --exclusive --gpus=8 pxrun --ntasks-per-gpu=1 ../hello | sort | is "${ranks[@]}"
}
check

claim "so it does from sbatch, and the job is COMPLETED while the agents linger"
body() {
    job=$(sbatch --parsable -N4 --exclusive --gpus=8 -o out --wrap 'pxrun --ntasks-per-gpu=1 ../hello')
    state() { squeue -h -j "$job" -t all -o %T; }
    has_ended() { state | has '^(COMPLETED|FAILED)$'; }
    eventually has_ended
    state | is COMPLETED
    sort out | is "${ranks[@]}"
}
check

claim "each task has its own GPU and CPUs"
body() {
    salloc -Q -w n1,n2 --exclusive --gpus=4 pxrun --ntasks-per-gpu=1 ../where | sort |
        is "0 n1 gpu=0 0x3" "1 n1 gpu=1 0xc" "2 n2 gpu=0 0x3" "3 n2 gpu=1 0xc"
}
check

claim "the agents get all of a job's GPUs, however it asked for them"
body() {
    count='pxrun --save-allocation=job.json && jq -c "[.nodes[].gpus | length]" job.json'
    salloc -Q -N2 --exclusive --gpus=4 sh -c "$count" | is '[2,2]'
    salloc -Q -N2 --gpus=3 sh -c "$count" | is '[2,1]'
    salloc -Q -N2 -n4 --gpus-per-task=1 sh -c "$count" | is '[2,2]'
    salloc -Q -N2 --gres=gpu:1 sh -c "$count" | is '[1,1]'
}
check

claim "two jobs that share a node which confines nothing keep to their own CPUs"
body() {
    salloc -Q -wn1 -n2 sh -c 'pxrun -n1 ../where; salloc -Q -wn1 -n2 pxrun -n1 ../where' |
        is "0 n1 gpu=unset 0x3" "0 n1 gpu=unset 0xc"
}
check

claim "five commands cost Slurm one step, and a real srun still runs beside it"
body() {
    salloc -Q -N2 --exclusive bash -c 'for i in 1 2 3 4 5; do pxrun -n1 printenv SLURM_STEP_ID; done
        srun -N1 -n1 printenv SLURM_STEP_ID' | is 100000{0..4} 1
}
check

claim "--stop ends the agents, succeeds without any, and step numbers never repeat"
body() {
    export -f hub_pid agent_pid listener_of is_gone
    salloc -Q -w n1,n2 --exclusive bash -ec 'pxrun --stop; pxrun -n1 printenv SLURM_STEP_ID
        hub=$(hub_pid) agent=$(agent_pid n2)
        pxrun --stop; is_gone "$agent"; test -z "$(hub_pid)"
        pxrun -n1 printenv SLURM_STEP_ID' | is 1000000 2000000
}
check

claim "the hub leaves after --linger, and holds none of its caller's descriptors"
body() {
    export -f hub_pid listener_of is_gone eventually
    salloc -Q -N1 bash -ec 'echo "$(pxrun --linger=600 echo back 2>&1 7>&1)"
        hub=$(hub_pid); pxrun --linger=1 true; eventually is_gone "$hub"' | is back
}
check

claim "commands that start at once share one hub"
body() {
    eight_at_once() {
        local clients=()
        for _ in {1..8}; do
            pxrun -n1 -c1 printenv SLURM_STEP_ID &
            clients+=($!)
        done
        ends 0 "${clients[@]}"
    }
    export -f eight_at_once ends
    salloc -Q -N2 --exclusive bash -c eight_at_once | sort | is 100000{0..7}
}
check

claim "an MPI job runs through a tree four levels deep, on ports of --port-range"
body() {
    salloc -Q -N4 --exclusive sh -c 'pxrun -n8 --tree-width=1 --port-range=7700-7703 ../hello
        on n4 ss -Htn state established "sport = :7700" | wc -l' | sort | is 1 "${ranks[@]}"
}
check

claim "a request that the job cannot meet starts nothing"
body() {
    exits 1 salloc -Q -N1 --exclusive pxrun -n5 touch started
    has '^pxrun: .*4 c' stderr
    not test -e started
}
check

claim "a bootstrap that fails is quoted, and one that hangs names the missing nodes"
body() {
    SLURM_JOB_ID=4242 SLURM_JOB_NODELIST=n1 exits 1 pxrun true
    has 'Invalid job|invalid job' stderr
    stuck_ssh() {
        echo "ssh is stuck" >&2
        exec sleep 60
    }
    write_script bin/ssh stuck_ssh
    PATH=$PWD/bin:$PATH exits 1 pxrun --bootstrap=ssh -w 'n[2-3]' --start-timeout=1 true
    has 'no agent started on n\[2-3\].*--start-timeout' stderr
    has 'ssh is stuck' stderr
}
check

claim "--bootstrap=ssh needs no job"
body() {
    pxrun --bootstrap=ssh -w 'n[1-4]' -n8 ../hello | sort | is "${ranks[@]}"
    exits 1 pxrun --bootstrap=ssh -w n1,nowhere true
    has 'nowhere' stderr
}
check

claim "on a login node tasks run in a job, and only with --bootstrap=local on the spot"
body() {
    pxrun -N2 hostname | sort | is n1 n2
    pxrun --bootstrap=local hostname | is login
}
check

finish
