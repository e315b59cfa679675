#!/bin/bash
# What a task finds around it. compare.t has more, wherever srun can serve as the reference.
. "$(dirname "$0")/../tap.sh"
in_cluster -N 2 --cpus 4
in_job -N2 -n4 --exclusive

one_task() {
    pxrun -N1 -n1 -w n2 "$@"
}

every_byte() {
    printf %b "$(printf '\\x%02x' {1..255})"
}

claim "a variable may hold any bytes, and 100 kB of them"
body() {
    BYTES=$(every_byte) LONG=$(seq 20000)
    export BYTES LONG
    one_task printenv BYTES LONG | cmp - <(printenv BYTES LONG)
}
check

claim "so may an argument"
body() {
    word=$(every_byte)
    ((${#word} == 255))
    one_task printf %s "$word" | cmp - <(printf %s "$word")
}
check

claim "exported shell functions work"
body() {
    greet() { echo "hello from $(hostname)"; }
    export -f greet
    one_task bash -c greet | is 'hello from n2'
}
check

claim "a value in --export beats the caller's, and quotes protect its commas"
body() {
    A=1 one_task --export="ALL,A=2,'B=x,y'" printenv A B | is 2 x,y
}
check

claim "a value passes through --export as it is, and one that a comma has cut is refused"
body() {
    one_task --export=ALL,A='{"rate":0.1}',B=\"x,y\",C=it\'s printenv A B C |
        is '{"rate":0.1}' '"x,y"' "it's"
    one_task --export="ALL,'"'A={"a":1,"b":2}'"'" printenv A | is '{"a":1,"b":2}'
    exits 2 one_task --export=ALL,A='{"a":1,"b":2}' true
    has '"b":2\} is no variable' stderr
}
check

claim "nothing is left over from the step that started the agents"
body() {
    pxrun --stop
    mkdir first
    (cd first && umask 077 && ulimit -Sn 100 && STALE=1 pxrun true)
    one_task bash -c 'pwd; umask; ulimit -Sn; echo ${STALE-unset}' |
        is "$PWD" "$(umask)" "$(ulimit -Sn)" unset
}
check

claim "tasks get every SLURM_* variable that srun sets, but those that lead to srun"
body() {
    names() { "$1" -N1 -n1 -c1 env | grep -o '^SLURM[A-Z_0-9]*' | sort; }
    names srun >srun.names
    names pxrun >pxrun.names
    has SRUN_COMM srun.names
    lacks SRUN_COMM pxrun.names
    comm -23 srun.names pxrun.names | sed '/SRUN_COMM/d; /LAUNCHER_PORT/d' | is
}
check

claim "SLURM_TRES_PER_TASK is true for this step"
body() {
    SLURM_TRES_PER_TASK=cpu=4 one_task -c2 printenv SLURM_TRES_PER_TASK SLURM_CPUS_PER_TASK |
        is cpu=2 2
    one_task --tres-per-task=cpu:3 printenv SLURM_TRES_PER_TASK SLURM_CPUS_PER_TASK | is cpu=3 3
}
check

claim "what a task leaves running is killed, after --kill-wait and as a failure if it holds the output"
body() {
    exits 0 one_task --kill-wait=600 sh -c 'sleep 600 >/dev/null 2>&1 & echo $!'
    is <stderr
    not test -e "/proc/$(cat stdout)"
    exits 1 one_task --kill-wait=1 sh -c 'sleep 600 & echo $!'
    has 'killed what the tasks left running' stderr
    not test -e "/proc/$(cat stdout)"
}
check

claim "a slow reader does not use that time up, unless the output has no end"
body() {
    one_task --kill-wait=2 bash -c 'exec > >(tac); seq 1000000' | { sleep 3 && wc -l; } | is 1000000
    { one_task --kill-wait=1 sh -c 'yes &' || echo $? >status; } |
        while (($(head -c 1M | wc -c))); do sleep 0.02; done
    is 1 <status
}
check

claim "a filter has the site's KillWait, also on a file of the task's own, where no daemon is waited for"
body() {
    one_task bash -c 'seq 3 > >(sleep 6; cat)' >piped &
    one_task -o own.%t bash -c 'sleep 600 & seq 3 > >(sleep 6; cat)'
    ends 0 $!
    cat piped own.0 | is 1 2 3 1 2 3
    exits 1 one_task --kill-wait=1 -o own.%t bash -c 'seq 3 > >(sleep 600; cat)'
    has 'still held their output after 1 s' stderr
}
check

claim "a file with one writer has its output and errors in their order"
body() {
    alternate() { for ((i = 1; i < 400; i += 2)); do echo "$i" && echo $((i + 1)) >&2; done; }
    write_script alternate alternate
    one_task -o own.%t ./alternate
    one_task -o whole ./alternate
    seq 400 | cmp - own.0
    seq 400 | cmp - whole
    one_task -o own.%t readlink /proc/self/fd/{1,2}
    is "$PWD"/own.0{,} <own.0
}
check

claim "a task's own file that a full disk has cut off fails the step, though the task ignored it"
body() {
    mkdir small
    on "$(one_task hostname)" mount -t tmpfs -o size=16k none "$PWD/small"
    exits 1 one_task -o small/out.%t sh -c 'seq 100000; true'
    has 'small/out.0: No space left' stderr
    on "$(one_task hostname)" umount "$PWD/small"
}
check

claim "a lone task's line is held until it ends, so that steps side by side tear none"
body() {
    one_task --overlap sh -c 'printf "a "; touch begun; until [ -e go ]; do sleep 0.02; done; echo a' >>out &
    eventually test -e begun
    one_task --overlap sh -c 'sleep 0.2; echo b' >>out
    touch go
    ends 0 $!
    is b 'a a' <out
    one_task sh -c 'printf "\r50%%"; until [ -e seen ]; do sleep 0.02; done' >bar &
    eventually has 50% bar
    touch seen
    ends 0 $!
}
check

claim "a script with CRLF is told from a missing one"
body() {
    printf '#!/bin/sh\r\ntrue\r\n' >script
    chmod +x script
    exits 127 one_task ./script
    has 'interpreter.*CRLF' stderr
}
check

claim "no signal is ignored or blocked, whatever the caller does"
body() {
    env --ignore-signal=PIPE,INT,USR1 --block-signal=ALRM \
        pxrun env --list-signal-handling true 2>&1 | is
}
check

claim "tasks inherit no descriptor but their three"
body() {
    one_task --mpi=none ls /proc/self/fd 7</dev/null | is 0 1 2 3
    one_task bash -c 'exec ls /proc/self/fd' 7</dev/null | is 0 1 2 3
}
check

claim "the program is looked up on the task's node"
body() {
    on n2 sh -c 'mkdir /tmp/n2-bin && cp /bin/echo /tmp/n2-bin/only-on-n2'
    PATH=$PATH:/tmp/n2-bin
    one_task only-on-n2 found | is found
    exits 127 pxrun -N1 -n1 -w n1 only-on-n2
}
check

claim "a directory that a node lacks is an error if asked for, and otherwise a note"
body() {
    exits 1 pxrun -D /no/such/folder true
    has /no/such/folder stderr
    on n1 mkdir /tmp/n1-only
    on n1 env -C /tmp/n1-only pxrun -N1 -n1 -w n2 pwd 2>stderr | is /tmp
    has /tmp/n1-only stderr
}
check

claim "a prolog or task prolog that fails keeps the tasks from running"
body() {
    for option in --prolog --task-prolog; do
        exits 1 pxrun "$option=/bin/false" touch ran
        has "$option" stderr
    done
    not test -e ran
}
check

claim "a task that calls pxrun gets the job's defaults"
body() {
    one_task pxrun hostname | sort | is n1 n1 n2 n2
}
check

finish
