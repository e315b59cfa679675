#!/bin/bash
# Input and output, under strain.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
needs python3
in_cluster -N 2 --cpus 4
in_job -N2 -n4 --exclusive

head -c 20M /dev/urandom >bytes

# The memory of the client, the hub, the agents and the step servers, in MiB.
launcher_memory() {
    ps -e -o rss=,comm= | awk '$2 ~ /^pxrun/ { total += $1 } END { print int(total / 1024) }'
}

claim "bytes come back unchanged"
body() {
    pxrun -N1 -n1 -w n2 cat "$scratch/bytes" | cmp - "$scratch/bytes"
    pxrun -N1 -n1 -u sh -c 'cat "$0" >&2' "$scratch/bytes" 2>&1 | cmp - "$scratch/bytes"
}
check

claim "every task gets all of standard input, from a file or a pipe"
body() {
    sum=$(cksum <"$scratch/bytes")
    pxrun cksum <"$scratch/bytes" | is "$sum" "$sum" "$sum" "$sum"
    pxrun cksum < <(cat "$scratch/bytes") | is "$sum" "$sum" "$sum" "$sum"
}
check

claim "lines of 1 MiB from different tasks do not mix"
body() {
    pxrun sh -c 'for i in 1 2 3; do head -c 1048575 /dev/zero | tr "\0" $SLURM_PROCID; echo; done' >out
    tr -s 0-3 <out | sort | uniq -c | awk '{ print $1, $2 }' | is '3 0' '3 1' '3 2' '3 3'
    wc -c <out | is $((12 << 20))
}
check

claim "nor do lines that are written in pieces"
body() {
    pxrun -l sh -c 'printf a; sleep 0.1; printf b; sleep 0.1; echo c' | sort | is {0..3}': abc'
}
check

claim "each task's lines keep their order"
body() {
    pxrun -l seq 50000 >out
    for rank in 0 1 2 3; do sed -n "s/^$rank: //p" out | cmp - <(seq 50000); done
}
check

claim "-u passes on a prompt that has no newline"
body() {
    pxrun -N1 -n1 -u sh -c 'printf "name? "; until [ -e seen ]; do sleep 0.05; done' >out &
    eventually has 'name\? ' out
    touch seen
    wait $!
}
check

claim "input reaches rank 0 when the others never read it"
body() {
    pxrun sh -c 'if [ $SLURM_PROCID = 0 ]; then cksum; touch read; fi
        until [ -e read ]; do sleep 0.05; done' <"$scratch/bytes" | is "$(cksum <"$scratch/bytes")"
}
check

claim "and when they close it"
body() {
    pxrun sh -c 'if [ $SLURM_PROCID = 0 ]; then cksum; touch read; fi
        exec <&-; until [ -e read ]; do sleep 0.05; done' < <(cat "$scratch/bytes") |
        is "$(cksum <"$scratch/bytes")"
}
check

claim "past the limit of unread input, a note suggests -i 0"
body() {
    pxrun -N1 -n2 sh -c '[ $SLURM_PROCID = 1 ] || exec cat >/dev/null; exec sleep 1000' \
        </dev/zero 2>stderr &
    eventually has '-i 0' stderr
    kill $!
    ends 143 $!
}
check

claim "endless input does not keep a finished step alive"
body() {
    pxrun head -n1 < <(yes) | is y y y y
}
check

claim "a reader that stalls stops the tasks, and memory does not grow"
body() {
    mkfifo pipe
    pxrun sh -c 'touch started.$SLURM_PROCID; until [ -e go ]; do sleep 0.05; done
        head -c 100M /dev/zero; touch finished' >pipe &
    exec 3<pipe
    eventually ls started.{0..3}
    before=$(launcher_memory)
    ((before > 0))
    touch go
    eventually are_stalled 4 head
    (($(launcher_memory) - before < 100))
    not test -e finished
    wc -c <&3 | is $((400 << 20))
    wait $!
}
check

claim "pxrun yes | head -1 ends, and leaves no task"
body() {
    { pxrun yes || true; } | head -n1 | is y
    eventually exits 1 pgrep -x yes
}
check

claim "a full disk is an error, on standard output or in a file"
body() {
    not pxrun echo lost >/dev/full 2>stderr
    has 'No space left' stderr
    ln -s /dev/full out-2
    for file in /dev/full out-%t; do
        not pxrun -o "$file" echo lost 2>stderr
        has 'No space left' stderr
    done
}
check

claim "missing folders of a file are made"
body() {
    pxrun -n2 -o logs/%N/out hostname
    cat logs/n{1,2}/out | is n1 n2
}
check

claim "a file that cannot be opened is an error that names it"
body() {
    touch plain
    for file in plain/out plain/out-%t; do
        exits 1 pxrun -o "$file" true
        has plain/out stderr
    done
}
check

claim "a file with a rank in its name is written on the task's node"
body() {
    pxrun -n2 -o /tmp/own-%t hostname
    on n1 sh -c 'grep "" /tmp/own-* /dev/null' | is /tmp/own-0:n1
    on n2 sh -c 'grep "" /tmp/own-* /dev/null' | is /tmp/own-1:n2
}
check

claim "each task can read a file of its own"
body() {
    for rank in 0 1 2 3; do echo "for $rank" >in-$rank; done
    pxrun -l -i in-%t cat | sort | is '0: for 0' '1: for 1' '2: for 2' '3: for 3'
}
check

claim "%s and %J name the step"
body() {
    pxrun -N1 -n1 -o 'a-%s' -e 'b-%J' sh -c 'echo $PXRUN_STEP_ID'
    step=$(cat a-*)
    printf '%s\n' * | is "a-$step" "b-$SLURM_JOB_ID.$step"
}
check

finish
