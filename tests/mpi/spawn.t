#!/bin/bash
# Spawned children count as ranks of their parents' step: what holds for them, and who sees them.
. "$(dirname "$0")/../lib.sh"
needs cc jq pkg-config
in_cluster -N 3 --cpus 4 --gpus 2 --node Features=fast
in_job -N3 --exclusive --mem=1000M --gpus-per-node=2
read -ra flags <<<"${FLAGS_FOR_PMIX:-$(pkg-config --cflags --libs pmix)}"
build spawner spawner.c cc "${flags[@]}"
PATH=$scratch:$PATH

# A parent for `sh -c` that spawns as its arguments say, and stays until the file `go` appears.
parent='spawner "$@" && echo ready && until [ -e go ]; do sleep 0.02; done'

claim "in files that are named after tasks, children go on counting, and a new run starts afresh"
body() {
    mkdir elsewhere
    for _ in 1 2; do
        SPAWN_WDIR=elsewhere exits 0 pxrun -n1 -c1 -o out.%t -e err.%t sh -c 'echo parent
            spawner 2 sh -c "echo child \$SLURM_PROCID" && spawner 1 sh -c "echo later >&2"'
        cat stdout stderr | is
        grep . out.* err.* | is out.0:parent 'out.1:child 0' 'out.2:child 1' err.3:later
    done
    pxrun -n1 -c1 -o 'step.%s.%t' spawner 1 true
    printf '%s\n' step.* | cut -d. -f2 | uniq -c | has '^ *2 '
}
check

claim "in files that are named after nodes, each has its own node's, and empties none that is in use"
body() {
    for _ in 1 2; do
        pxrun -wn2 -n1 -c1 -o out.%N -e err.%n sh -c 'echo parent | tee /dev/stderr
            for host in n2 n1 n1; do SPAWN_HOST=$host spawner 1 sh -c "hostname; hostname >&2"; done'
        grep . out.* err.* | is out.n1:n1{,} out.n2:{parent,n2} err.0:{parent,n2} err.1:n1{,}
    done
}
check

claim "children and grandchildren have the output of their own program, or of their line"
body() {
    pxrun -n1 -c1 -o a.out spawner 1 echo A : -n1 -c1 -o b.out spawner 1 spawner 1 echo B | is
    grep . {a,b}.out | is a.out:A b.out:B
    pxrun -n1 -c1 -o 0 spawner 2 echo hidden | is
    echo 'spawner 1 printenv PXRUN_TRY' >list
    pxrun --each=list -o 'line{#}.%t' | is
    is 1 <line1.1
}
check

claim "children see their parents' GPUs, and go where those are if there is room"
body() {
    show=(sh -c 'echo "$(hostname):$CUDA_VISIBLE_DEVICES"')
    for backend in agents srun; do
        pxrun --backend=$backend -n1 -c1 --gres=none spawner 3 "${show[@]}" | cut -d: -f2 | is ''{,,}
        pxrun --backend=$backend -wn2 -n1 -c1 --gpus-per-task=1 spawner 3 "${show[@]}" | is n2:0{,,}
    done
    SPAWN_HOST=n3 pxrun -wn2 -n1 -c1 --gpus-per-task=2 spawner 1 "${show[@]}" | is n3:
    pxrun -wn2 -n1 -c1 --gpus-per-task=1 spawner 8 "${show[@]}" | sort -u | is n1: n2:0 n3:
    echo 'spawner 1 printenv CUDA_VISIBLE_DEVICES' >list
    pxrun --each=list | is ''
}
check

claim "if the parents have all GPUs unasked, children on other nodes have those that no step holds"
body() {
    pxrun -wn3 -n1 -c1 --gpus-per-task=1 sh -c "$hold" go >out &
    eventually has ready out
    SPAWN_HOST=n3 pxrun -wn1 -n1 spawner 1 printenv CUDA_VISIBLE_DEVICES | is 1
    touch go
    wait $!
}
check

claim "all generations keep off the nodes that -x, -C or a list's -w rules out"
body() {
    pxrun -n1 -c1 -x n2 spawner 1 spawner 6 hostname | sort -u | is n1 n3
    SPAWN_HOST=n2 exits 1 pxrun -n1 -c1 -x n2 spawner 1 hostname
    has 'cannot spawn: host=n2 contradicts --exclude=n2' stderr
    echo 'spawner 6 hostname' >list
    pxrun --each=list -w n2,n3 | sort -u | is n2 n3
    scontrol update NodeName=n1 ActiveFeatures= AvailableFeatures=slow
    pxrun -n1 -c1 -C fast spawner 6 hostname | sort -u | is n2 n3
}
check

claim "--node-check runs once on each node that children get, and they keep off where it fails"
body() {
    printf '#!/bin/sh\nhostname >>"%s/checked"; [ "$(hostname)" != "$BAD" ]\n' "$PWD" >healthy
    chmod +x healthy
    mkdir elsewhere
    for bad in n1 n2; do
        : >checked
        BAD=$bad SPAWN_WDIR=elsewhere exits 0 pxrun -n1 -c1 --node-check=./healthy spawner 6 hostname
        has_lines 6 stdout
        lacks $bad stdout
        has "node-check on $bad" stderr
        sort checked | is n1 n2 n3
    done
    BAD=n2 SPAWN_HOST=n2 exits 1 pxrun -n1 -c1 --node-check=./healthy spawner 1 hostname
    has 'cannot spawn: host=n2 .*--node-check' stderr
}
check

claim "--enforce-mem holds for children"
body() {
    for memory in --mem=30M --mem-per-cpu=30M; do
        exits 1 pxrun -n1 -c1 $memory --enforce-mem spawner 1 perl -e '$x = "x" x 60e6; sleep 600'
        has 'out of memory: .* may use 30 MiB' stderr
    done
}
check

claim "a family claims its --mem once on each of its nodes"
body() {
    pxrun -wn1 -n1 -c1 --mem=600M sh -c 'for host in n1 n1 n2 n2; do
        SPAWN_HOST=$host spawner 1 sh -c "$hold" go; done; eval "$hold"' go >out &
    eventually has_lines 5 out
    for node in n1 n2; do
        pxrun -I -w$node -n1 -c1 --mem=400M true
        exits 1 pxrun -I -w$node -n1 -c1 --mem=500M true
    done
    touch go
    wait $!
}
check

claim "children of a step with --overlap share CPUs if none is free, and --cpu-bind holds for them"
body() {
    pxrun -N3 -n12 -c1 sh -c "$hold" go >out &
    eventually has_lines 12 out
    pxrun -n1 -c1 --overlap --cpu-bind=verbose spawner 2 printenv SLURM_CPU_BIND_VERBOSE 2>/dev/null |
        is verbose{,}
    touch go
    wait $!
}
check

claim "a bad wdir is called by its name"
body() {
    SPAWN_WDIR=/missing exits 1 pxrun -n1 -c1 spawner 1 true
    has 'cannot enter wdir=/missing' stderr
}
check

claim "--steps, --ranks and --backtrace show the children"
body() {
    SPAWN_HOST=n2 pxrun -J family -wn1 -n1 -c1 sh -c "$parent" - 2 sleep 600 >out &
    eventually has ready out
    read -r first second <<<"$(pxrun --steps=json | jq -r '[.steps[].step] | join(" ")')"
    pxrun --steps | has "spawned by step $first"
    pxrun --ranks | has "^$second +spawned 0-1 +2 +n2 .* sleep$"
    pxrun --ranks=family,json | jq -r '.ranks[] | "\(.step) \(.rank) \(.spawned)"' |
        is "$first 0 false" "$second "{0,1}" true"
    pxrun --ranks="$second,json" | jq '.ranks[].step' | is "$second"{,}
    pxrun --backtrace="$first" >stacks || true # the parent's sleep may just have ended
    has "^spawned ranks 0-1 of step $second \(2\) on n2" stacks
    pxrun --cancel=family
    not wait $!
}
check

claim "--hang-timeout shows the children's stacks, even when they have outlived their parents"
body() {
    SPAWN_HOST=n2 exits 124 pxrun -n1 -c1 --hang-timeout=0:02 spawner 3 sh -c '
        [ $SLURM_PROCID = 1 ] && exec perl -e "1 while 1" || exec sleep 600'
    has 'the stack of spawned rank 1 on n2 stands out' stderr
    has '^spawned ranks 0,2 \(2\) on n2' stderr
}
check

claim "a list's name shows the ranks and stacks of its running lines"
body() {
    printf '%s\n' true 'sleep 600' '-n2 -- sleep 600' 'tail -f /dev/null' >sweep
    pxrun --each=sweep 2>/dev/null &
    lines_run() {
        pxrun --ranks=sweep,json | jq -r '.ranks[] | "\(.line) \(.rank) \(.program)"' | sort |
            is '2 0 sleep' '3 '{0,1}' sleep' '4 0 tail'
    }
    eventually lines_run
    pxrun --ranks | has '^[0-9]+ +4 +0 +1 .* tail$'
    pxrun --backtrace=sweep | has '^ranks 0-1 of lines 2-3 \(3\) on '
    pxrun --cancel=sweep
    not wait $!
}
check

finish
