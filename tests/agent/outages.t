#!/bin/bash
# Networks that fail, agents that stand still or crash, and jobs that are suspended.
. "$(dirname "$0")/lib.sh"
needs jq nft ss
in_cluster -N 3 --cpus 2

# n1 is a leaf, and n2 the parent of n3.
export PXRUN_TREE_WIDTH=2 PXRUN_PORT_RANGE=7700-7700

# Ends the last claim's job. The rest of this claim runs in a new one.
new_job() {
    local variables node
    for node in n1 n2 n3; do reconnect "$node"; done
    scancel --me
    sbatch -Q -N3 --exclusive -o /dev/null \
        --wrap 'env >variables.new; mv variables.new variables; until [ -e over ]; do sleep 0.1; done'
    eventually test -e variables
    mapfile -t variables < <(grep -E '^SLURM_(JOB_|CLUSTER_NAME|NODELIST|NNODES|TASKS_PER)' variables)
    export "${variables[@]}"
}

claim "a step lives through an outage with a note, and loses none of what was on its way"
body() {
    new_job
    pxrun --node-timeout=12 sh -c "$hold; seq 200000" go >out 2>stderr &
    eventually has_lines 3 out
    cut_off n3
    touch go
    eventually has 'node n3 has been out of reach .* 12 s \(--node-timeout\)' stderr
    reconnect n3
    ends 0 $!
    wc -l <out | is 600003
}
check

for node in n1 n3; do
    claim "when $node is silent for too long its steps fail, and it is used again once it is back"
    body() {
        new_job
        export PXRUN_NODE_TIMEOUT=1
        pxrun -N1 -n1 -wn2 -c1 sh -c "$hold" go >bystander &
        bystander=$!
        pxrun -n3 -c1 sh -c 'trap "" TERM; echo $$; exec sleep 600' >pids 2>stderr &
        eventually has_lines 3 pids
        eventually has ready bystander
        agent=$(agent_pid "$node")
        cut_off "$node"
        ends 1 $!
        has "lost node $node: .*silent for 1 s" stderr
        while read -r pid; do eventually is_gone "$pid"; done <pids

        exits 1 pxrun -Q --overlap hostname
        has "would run 2 tasks .* has lost $node" stderr
        exits 0 pxrun -Q --overlap -N2 -n2 hostname
        lacks "$node" stdout
        reconnect "$node"
        eventually pxrun --overlap -N3 true
        agent_pid "$node" | is "$agent"
        touch go
        ends 0 "$bystander"
    }
    check
done

claim "a node that has given its steps up says so, if the hub has not noticed the outage"
body() {
    new_job
    pxrun --node-timeout=1 -N1 -wn1 sh -c 'echo $$; exec sleep 600' >pid 2>stderr &
    eventually has_lines 1 pid
    hub=$(hub_pid)
    kill -STOP "$hub"
    cut_off n1
    eventually is_gone "$(<pid)"
    reconnect n1
    kill -CONT "$hub"
    ends 1 $!
    has 'lost node n1' stderr
    eventually pxrun -N3 true
}
check

claim "an agent that has lost both the hub and its parent's node does not stay"
body() {
    new_job
    pxrun --node-timeout=1 true
    agent=$(agent_pid n3)
    cut_off n2
    kill -KILL "$(hub_pid)"
    eventually is_gone "$agent"
}
check

claim "a node whose link the kernel has ended gets another, and loses no step"
body() {
    new_job
    pxrun --node-timeout=600 --linger=600 true
    on n2 sh -c 'echo 1 >/proc/sys/net/ipv4/tcp_retries2'
    trap "on n2 sh -c 'echo 15 >/proc/sys/net/ipv4/tcp_retries2'" EXIT
    filter n2 'ip saddr 10.77.1.4 drop'
    on n2 nft 'add chain inet test out { type filter hook output priority 0; };
        add rule inet test out ip daddr 10.77.1.4 drop'
    pxrun -N3 true
    reconnect n2
}
check

claim "an agent or a hub that is stopped for longer than the node timeout gets nobody killed"
body() {
    new_job
    pxrun --node-timeout=1 sh -c "$hold; head -c 30M /dev/zero" go >out 2>stderr &
    eventually has_lines 3 out
    parent=$(agent_pid n2) hub=$(hub_pid)
    kill -STOP "$parent"
    touch go
    eventually has 'the agent on n2 .*has not answered' stderr
    kill -STOP "$hub"
    kill -CONT "$parent"
    sleep 3 # that this time passes is the test
    kill -CONT "$hub"
    ends 0 $!
    wc -c <out | is $((3 * (30 << 20) + 18))
}
check

claim "a stopped agent does not keep SIGTERM from ending pxrun, and is used again afterwards"
body() {
    new_job
    pxrun -Q --kill-wait=0 --node-timeout=1 sh -c "$hold" go >out 2>stderr &
    eventually has_lines 3 out
    agent=$(agent_pid n1)
    kill -STOP "$agent"
    kill -TERM $!
    not wait $!
    has 'n1' stderr
    kill -CONT "$agent"
    eventually pxrun -N3 true
}
check

claim "nor does it hold up -t, -K or --cancel"
body() {
    new_job
    export PXRUN_KILL_WAIT=0 PXRUN_NODE_TIMEOUT=1
    pxrun --overlap -t 0:04 sh -c "$hold" never >>out 2>timed &
    timed=$!
    pxrun --overlap -K sh -c "$hold; [ \$SLURMD_NODENAME = n3 ] && exit 5; sleep 600" go >>out 2>bad &
    bad=$!
    pxrun --overlap -J doomed sh -c "$hold" never >>out 2>cancelled &
    eventually has_lines 9 out
    agent=$(agent_pid n1)
    kill -STOP "$agent"
    trap 'kill -CONT "$agent"' EXIT
    touch go
    pxrun --cancel=doomed
    not wait $!
    ends 5 "$bad"
    not wait "$timed"
    for errors in timed bad cancelled; do has 'has not ended on n1' "$errors"; done
}
check

claim "a suspension counts against no timeout, and a step started in it waits"
body() {
    new_job
    pxrun --node-timeout=1 -t 0:04 -c1 -n3 sh -c "$hold" go >out 2>stderr &
    first=$!
    eventually has_lines 3 out
    agent=$(agent_pid n3)
    scontrol suspend "$SLURM_JOB_ID"
    eventually grep -q '^State:.T' "/proc/$agent/status"
    head -c 8M /dev/zero | pxrun -Q -c1 -n3 wc -c >counts &
    sleep 3 # with Slurm's own 2 s, that is more than -t
    touch go
    scontrol resume "$SLURM_JOB_ID"
    ends 0 "$first" $!
    is 8388608{,,} <counts
    is <stderr
}
check

claim "SIGTSTP that is no suspension holds steps back only for a moment"
body() {
    new_job
    pxrun true
    scancel --signal=TSTP "$SLURM_JOB_ID"
    pxrun -Q hostname | sort | is n1 n2 n3
}
check

claim "an agent's crash reaches the user, and its log has the stack"
body() {
    new_job
    pxrun --debug-dir=logs sh -c "$hold" go >out 2>stderr &
    eventually has_lines 3 out
    kill -ABRT "$(agent_pid n3)"
    ends 1 $!
    has 'the agent on n3: it crashed with signal 6' stderr
    cat logs/agent.n3.* | has 'crashed with SIGABRT'
}
check

job_shows() {
    scontrol -d show job "$SLURM_JOB_ID" | has "$1"
}

claim "a failed step shows in DerivedExitCode, and the job still completes"
body() {
    new_job
    exits 7 pxrun sh -c 'exit 7'
    pxrun true
    touch over
    eventually job_shows JobState=COMPLETED
    eventually job_shows DerivedExitCode=7:0
}
check

finish
