#!/bin/bash
# --retries and --node-check: a step runs again, with spares in the places of bad nodes.
. "$(dirname "$0")/../lib.sh"
needs jq
in_cluster -N 4 --cpus 2 --gpus 2
in_job -N4 --exclusive --no-kill --gpus-per-node=2

for backend in agents srun; do
    claim "through $backend, a spare takes the ranks of the node that failed, and variables follow"
    body() {
        MASTER_ADDR=n1.example exits 0 pxrun --backend="$backend" -N3 -n6 --retries=2 --log=log -o out.%t sh -c '
            echo $PXRUN_TRY $(hostname) $MASTER_ADDR $SLURM_JOB_NODELIST $SLURM_STEP_NODELIST $SLURM_CPU_BIND_LIST
            [ $PXRUN_TRY = 2 ] || { [ $SLURM_PROCID = 1 ] && sleep 0.3 && kill -SEGV $$; sleep 0.6; exit 1; }'
        has '^pxrun: try 1 failed after 0:00:0.: rank 1 on n1 was killed by signal 11.*; n4 takes the place of n1$' stderr
        grep -c 'signal 11' stderr | is 1
        lacks no-kill stderr
        is '1 n1 n1.example n[1-4] n[1-3] 0x1,0x2' '2 n4 n4.example n[4,2-3,1] n[4,2-3] 0x1,0x2' <out.0
        cut -d' ' -f2 out.{2,5} | is n2 n2 n3 n3
        jq -r 'select(.end) | "\(.try) \(.state) \(.status) \(.failed_node)"' log | is '1 failed 139 n1' '2 ok 0 null'
    }
    check
done

claim "the last try's status counts, and a step that names its nodes keeps them"
body() {
    exits 7 pxrun -w n2 -N1 -n1 --retries=2 -o out sh -c 'hostname; exit $((4 + PXRUN_TRY))'
    is n2 n2 n2 <out
    exits 1 pxrun -x n2,n3 -N1 -n1 --retries=2 -o out sh -c 'hostname; false'
    is n1 n4 n1 <out
}
check

claim "when Slurm cancels the agents, no lack of nodes is blamed"
body() {
    pxrun -N2 -n2 --retries=1 sh -c "$hold" never >out 2>stderr &
    eventually has_lines 2 out
    scancel "$(squeue -hs -o '%i %j' | awk '$2 == "pxrund" { print $1 }')"
    ends 137 $!
    has "Slurm cancelled the agents' step" stderr
    lacks 'ask for more nodes' stderr
}
check

claim "when a task fails, the others may say why before they are killed"
body() {
    exits 3 pxrun -N1 -n2 --torch sh -c '[ $RANK = 0 ] && exit 3; sleep 0.5; echo the cause; exec sleep 600'
    is 'the cause' <stdout
}
check

claim "input is read again from a file, and no try follows where it cannot be"
body() {
    seq 3 >in
    { read -r _ && exits 1 pxrun -N1 -n1 --retries=1 sh -c 'cat; false'; } <in
    is 2 3 2 3 <stdout
    exits 1 pxrun -N1 -n1 --retries=1 -i in sh -c 'cat; false'
    is 1 2 3 1 2 3 <stdout
    seq 3 | exits 1 pxrun -N1 -n1 --retries=1 sh -c 'cat; false'
    is 1 2 3 <stdout
    has 'input cannot be read again' stderr
    mkfifo fifo.0
    seq 3 >fifo.0 &
    exits 1 pxrun -N1 -n1 --retries=1 -i fifo.%t sh -c 'cat; false'
    has 'input cannot be read again' stderr
}
check

claim "no try follows a cancel or a signal"
body() {
    for ending in 'kill $!' 'kill -USR1 $!' 'pxrun --cancel=sh' 'scancel --signal=USR2 $SLURM_JOB_ID'; do
        : >out
        pxrun -N1 -n1 --retries=3 sh -c 'echo ran; exec sleep 600' >>out &
        eventually has ran out
        eval "$ending"
        not wait $!
        is ran <out
    done
}
check

claim "nor does one follow Slurm's scancel of a step that srun runs"
body() {
    exits 137 pxrun --backend=srun -N1 -n1 --retries=1 sh -c 'echo ran; scancel $SLURM_JOB_ID.$SLURM_STEP_ID; sleep 600'
    is ran <stdout
}
check

claim "the prolog and the epilog run once for all tries"
body() {
    printf '%s\n' '#!/bin/sh' 'echo $0 >>scripts' | tee before >after
    chmod +x before after
    exits 1 pxrun -N1 -n1 --retries=1 --prolog=./before --epilog=./after false
    is ./before ./after <scripts
}
check

claim "nodes that fail their check are replaced before any task runs, or the step fails"
body() {
    healthy() { [[ $1 != *$SLURMD_NODENAME* ]] || { echo "GPU fell off the bus" && return 3; }; }
    write_script healthy healthy n1,n3
    exits 0 pxrun -N2 -n2 --node-check=./healthy sh -c 'echo $PXRUN_TRY $SLURM_PROCID $(hostname)'
    sort stdout | is '1 0 n4' '1 1 n2'
    has 'node-check on n3: ./healthy exited with status 3: GPU fell off the bus' stderr
    exits 1 pxrun -N3 -n3 --node-check=./healthy echo ran
    is <stdout
    has 'no idle node of the job is like n' stderr
}
check

claim "the check sees the step's GPUs on its own node"
body() {
    printf '%s\n' '#!/bin/sh' 'echo $SLURM_NODEID $PXRUN_TRY $CUDA_VISIBLE_DEVICES >>seen' >look
    chmod +x look
    CUDA_VISIBLE_DEVICES=7 pxrun -N2 -n4 --gpus-per-task=1 --node-check=./look true
    sort seen | is '0 1 0,1' '1 1 0,1'
}
check

claim "a check's path is only a path, and inner steps avoid a node that has failed it"
body() {
    mkdir lr=0.1
    printf '%s\n' '#!/bin/sh' '[ $(hostname) != n1 ]' >lr=0.1/check
    chmod +x lr=0.1/check
    pxrun -N1 -n1 --node-check=lr=0.1/check pxrun -N3 -n3 hostname | sort | is n2 n3 n4
    exits 1 pxrun -N1 -n1 --node-check='lr=0.1/check --quick' true
    has 'one program, with no arguments' stderr
}
check

claim "no try repeats work that is done, though a helper was left running"
body() {
    exits 1 pxrun -N1 -n1 --retries=1 --kill-wait=1 sh -c 'sleep 600 & echo ran'
    is ran <stdout
}
check

claim "the node on which a script's own step has failed is replaced, and not the script's"
body() {
    pxrun -N2 -n2 --retries=1 sh -c '[ $SLURM_PROCID != 0 ] ||
        pxrun -N2 -n2 sh -c "hostname >>on.$PXRUN_TRY; [ \$(hostname) != n2 ]"'
    sort on.2 | is n1 n3
}
check

claim "a node that keeps losing its step server is replaced"
body() {
    pxrun -N1 -n1 --retries=1 sh -c 'hostname >>seen; [ $(hostname) != n1 ] || { kill -9 $PPID; sleep 600; }'
    is n1 n2 <seen
}
check

claim "input waits for the check, and a signal during the check is not lost, nor held against a node"
body() {
    printf '%s\n' '#!/bin/sh' '[ $(hostname) != n1 ]' >healthy
    printf '%s\n' '#!/bin/sh' 'touch checking; until [ -e go ]; do sleep 0.05; done' >slow
    chmod +x healthy slow
    seq 3 | pxrun -N1 -n1 --node-check=./healthy cat | is 1 2 3
    for ending in '138 kill -USR1 $!' '1 scancel --signal=USR1 $SLURM_JOB_ID'; do
        rm -f checking go
        pxrun -N1 -n1 --node-check=./slow sleep 600 2>err &
        eventually test -e checking
        eval "${ending#* }"
        [[ $ending == *scancel* ]] || { sleep 0.5 && touch go; }
        ends "${ending%% *}" $!
        lacks 'failed its check|takes the place' err
    done
}
check

claim "a number for the master's address follows rank 0, and so do inner steps"
body() {
    MASTER_ADDR=10.0.0.1 JAX_COORDINATOR_ADDRESS=10.0.0.1:7 pxrun -N1 -n1 --retries=1 sh -c '
        echo $MASTER_ADDR $JAX_COORDINATOR_ADDRESS $(pxrun -N3 -n3 -l hostname | sort)
        [ $(pxrun -N1 -n1 printenv PXRUN_TRY) = 2 ]' >out
    is '10.0.0.1 10.0.0.1:7 0: n1 1: n2 2: n3' 'n2 n2:7 0: n2 1: n1 2: n3' <out
}
check

claim "a last try that times out fails, though its tasks leave with 0"
body() {
    exits 143 pxrun -N1 -n1 --retries=1 -t0:01 bash -c 'trap "exit 0" TERM; echo ran; sleep 600 & wait'
    is ran ran <stdout
}
check

claim "a spare is none of the nodes that -r skips, and its own file is new"
body() {
    echo stale | tee out.n{3,4} >/dev/null
    exits 1 pxrun -r2 -N1 -n1 --retries=2 -o out.%N sh -c 'echo $PXRUN_TRY; false'
    cat out.n3 out.n4 | is 1 3 2
}
check

claim "no try follows a warning that comes while a failed try is being ended"
body() {
    pxrun -N1 -n2 --retries=1 bash -c 'trap "" USR1; echo $PXRUN_TRY; ((SLURM_PROCID)) && sleep 600; exit 3' >out 2>err &
    eventually has_lines 2 out
    sleep 0.3
    scancel --signal=USR1 "$SLURM_JOB_ID"
    ends 3 $!
    is 1 1 <out
    has 'no further try follows, because the step has had a signal' err
}
check

claim "after a warning, a rank may save its work though the others have left"
body() {
    pxrun -N2 -n2 --torch --retries=1 bash -c 'trap "((RANK)) || { sleep 4; echo saved; }; exit 75" USR1
        echo ready; while :; do sleep 600 & wait; done' >out &
    eventually has_lines 2 out
    scancel --signal=USR1 "$SLURM_JOB_ID"
    ends 75 $!
    is ready ready saved <out
}
check

claim "a line's next try avoids only the node that failed"
body() {
    echo a | pxrun -Q --each=- -w 'n[1-3]' -N2 --retries=1 sh -c 'echo $PXRUN_TRY $(hostname); [ $(hostname) != n1 ]' |
        sort | is '1 n1' '1 n2' '2 n2' '2 n3'
}
check

claim "a failure is reported while the others go on, and its summary has the rank's file and last lines"
body() {
    pxrun -N1 -n2 -o log.%t sh -c '[ $SLURM_PROCID = 1 ] && { seq 9 >&2; exit 3; }; '"$hold" go 2>err &
    eventually has 'rank 1 on n1 exited with status 3; the other tasks go on' err
    touch go
    ends 3 $!
    tail -n 4 err | cut -d' ' -f5- | is "the standard error of rank 1 is in $PWD/log.1, and ends with:" '| '{7,8,9}
    exits 3 pxrun -N1 -n2 sh -c '[ $SLURM_PROCID = 1 ] && { echo cause >&2; exit 3; }; sleep 0.2; seq 20 >&2'
    tail -n 1 stderr | has '\| cause$'
}
check

claim "a step that leaves at Slurm's warning is not called failed"
body() {
    pxrun -N2 -n2 --log=log bash -c 'trap "echo saved >&2; exit 75" USR1; echo ready; while :; do sleep 600 & wait; done' >out 2>err &
    eventually has_lines 2 out
    scancel --signal=USR1 "$SLURM_JOB_ID"
    ends 75 $!
    has "after Slurm's signal, rank . on n. exited with status 75" err
    lacks 'fail|standard error' err
    jq -r 'select(.end) | "\(.state) \(.failure)"' log | is 'interrupted null'
}
check

claim "--torch gives what torchrun gives, and obeys the user's master"
body() {
    pxrun --torch -N2 -l printenv {GROUP,NODE,LOCAL}_RANK GROUP_WORLD_SIZE PYTHONUNBUFFERED | grep '^3' | cut -c4- | is 1 1 1 2 1
    MASTER_ADDR=there MASTER_PORT=7 pxrun --torch -N1 -n1 printenv MASTER_{ADDR,PORT} | is there 7
    SLURM_NTASKS_PER_NODE=1 SLURM_NTASKS=4 SLURM_CPUS_PER_TASK=2 pxrun --torch printenv WORLD_SIZE | uniq | is 8
    SLURM_NTASKS_PER_NODE=1 SLURM_NTASKS=4 SLURM_CPUS_PER_TASK=2 SLURM_GPUS_PER_TASK=2 \
        pxrun --torch sh -c 'echo $WORLD_SIZE $SLURM_CPUS_PER_TASK' | uniq | is '8 1'
    pxrun --torch -N1 -O --ntasks-per-gpu=2 printenv LOCAL_RANK | sort | is 0 0 1 1
}
check

claim "the next try waits for an inner step's rank on a node that is cut off"
body() {
    pxrun -N1 -n1 --retries=1 --node-timeout=12 bash -c '((PXRUN_TRY == 1)) || { echo 2 >>ticks; sleep 1; exit; }
        pxrun -N1 -n1 -w n4 sh -c "while :; do echo 1 >>ticks; sleep 0.1; done" &>/dev/null &
        until [[ -e fail ]]; do sleep 0.05; done; exit 1' &
    eventually test -s ticks
    on n4 ip link set eth0 down
    touch fail
    ends 0 $!
    on n4 ip link set eth0 up
    uniq ticks | is 1 2
}
check

# It ends with a node that is cut off, so it comes last.
claim "a node that is cut off costs no try, and its ranks are dead before the next try begins"
body() {
    tick() {
        while :; do
            echo "$PXRUN_TRY $HOSTNAME" >>ticks
            ((PXRUN_TRY == 1)) || exit $((3 - PXRUN_TRY))
            sleep 0.1
        done
    }
    write_script tick tick
    pxrun -N2 -n2 --retries=1 --node-timeout=12 ./tick 2>err &
    eventually has n1 ticks
    on n1 ip link set eth0 down
    ends 0 $!
    cut -d' ' -f1 ticks | uniq | is 1 2 3
    has 'try 1 failed.*lost node n1.*n3 takes the place of n1' err
    MASTER_ADDR=n1 pxrun -N1 -n1 --retries=1 printenv MASTER_ADDR | is n2
}
check

finish
