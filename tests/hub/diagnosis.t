#!/bin/bash
# --debug-dir, and what a daemon's crash leaves behind.
. "$(dirname "$0")/../lib.sh"
in_cluster -N 2 --cpus 4
in_job -N2 --exclusive

ulimit -c 0
# These crashes are meant, so their reports must not reach the folder in which CI looks for others.
own_reports=log_path=$scratch/sanitizer

claim "each process has a private log of its messages and states, with no secret and no value"
body() {
    write_script bin/srun noisy_srun "$(command -v srun)"
    pxrun --stop
    PATH=$PWD/bin:$PATH HIDDEN=hunter2 PXRUN_DEBUG_DIR=logs \
        pxrun -n2 --export=ALL,GIVEN=hunter3 sh -c 'echo $HIDDEN $GIVEN' | is "hunter2 hunter3"{,}
    pxrun --stop
    (cd logs && printf '%s\n' * | cut -d. -f1,2) |
        is agent.n1 agent.n2 "client.$(hostname)" "hub.$(hostname)" step.n1 step.n2
    stat -c %a logs/* | sort -u | is 600
    has CLIENT_RUN logs/client.*
    has 'the hub is ready' logs/hub.*
    has 'a word from srun' logs/hub.*
    has STEP_LAUNCH logs/agent.n2.*
    has NODE_DONE logs/step.n2.*
    cat logs/* | lacks hunter
    secret=$(grep -Eoa '[0-9a-f]{64}' briefing | head -n 1)
    cat logs/* | lacks "${secret:?}"
}
noisy_srun() {
    [[ $2 == --version ]] && exec "$@"
    echo "a word from srun" >&2
    exec "$@" < <(tee "$(dirname "$0")/../briefing")
}
check

claim "without the option nothing is written, and a folder that cannot be written is named"
body() {
    pxrun true
    find . -type f | is
    exits 1 pxrun --debug-dir=/proc/none touch started
    has 'debug-dir=/proc/none' stderr
    not test -e started
}
check

step_server_pid() {
    pgrep -x -P "$(agent_pid "$1")" pxrund-step | head -n 1
}

for crash in "hub:hub_pid:the job's hub" "agent:agent_pid n2:agent on n2" \
    "step:step_server_pid n2:on n2: .*step server"; do
    IFS=: read -r kind finder words <<<"$crash"
    claim "a crash of the $kind process reaches the user, its log and a sanitizer"
    body() {
        pxrun --stop
        ASAN_OPTIONS=$own_reports pxrun --debug-dir=logs -n2 sh -c "$hold" go >out 2>stderr &
        eventually has_lines 2 out
        pid=$($finder)
        kill -SEGV "$pid"
        ends 1 $!
        has "$words.*( signal 11${SANITIZED:+|exited with status 1})" stderr
        eventually has 'crashed with SIGSEGV' logs/"$kind".*."$pid".log
        has '^.*pxrun.*\+0x[0-9a-f]+\)' logs/"$kind".*."$pid".log
        [[ -z ${SANITIZED:-} ]] || eventually has 'AddressSanitizer: SEGV' "$scratch/sanitizer.$pid"
        eventually pxrun -n2 true
    }
    check
done

finish
