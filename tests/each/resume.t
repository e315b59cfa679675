#!/bin/bash
# Failures, signals, and going on from a log. There is no Slurm here.
. "$(dirname "$0")/lib.sh"
on_this_machine

claim "--retries tries a failed line again, also by the line's own option"
body() {
    list 'echo >>always; false' 'echo >>once; [ $(wc -l <once) = 2 ]' '--retries=0 -- echo >>never; false'
    exits 1 pxrun --each=list --retries=2 --log=log
    wc -l always once never | xargs | is '3 always 2 once 1 never 6 total'
    has 'list:1: .*status 1; retry 2 of 2 follows' stderr
    has '1 of 3 lines ok, 2 failed' stderr
    ends_in log 'select(.line == 2) | "\(.try) \(.state)"' | is '1 failed' '2 ok'
}
check

claim "--max-failures starts no more lines, and lets the running ones end"
body() {
    list "$(printf -- '--overlap -- sh -c %q go' "$hold")"
    seq -f "-c$(nproc) -- echo %g >>ran; false" 100 >>list
    pxrun --each=list --max-failures=3 >out 2>err &
    eventually has 'no more start \(--max-failures\)' err
    touch go
    ends 1 $!
    is 1 2 3 <ran
    has '1 of 101 lines ok, 3 failed, 97 left to run' err
}
check

claim "--resume runs what is not ok, in a file that has been edited"
body() {
    list 'echo a' 'echo a' 'echo b; test -e cured' 'echo c'
    exits 1 pxrun --each=list --log=log --resume -o out
    touch cured
    list '# moved' 'echo new' 'echo c' 'echo a' 'echo b; test -e cured' 'echo a' 'echo a'
    pxrun --each=list --log=log --resume --dry-run | tail -n 1 | has '^3 lines to run.* 3 more as ok'
    exits 0 pxrun --each=list --log=log --resume -o out
    has '6 of 6 lines ok \(3 in an earlier run\)' stderr
    sort out | xargs | is 'a a a b b c new'
    pxrun -Q --each=<(cat list) --log=log --resume | is
    pxrun -Q --each=list --log=log | wc -l | is 6
}
check

claim "a log keeps its meaning from release to release"
body() {
    echo '{"pxrun":1,"line":1,"line_id":"08daf95c807e39c2.0","state":"ok"}' >log
    list 'echo a' 'echo a'
    pxrun -Q --each=list --log=log --resume | is a
}
check

claim "logs of the first release resume, but not past a run that started over, nor for another command"
body() {
    cp "$source_dir/tests/each/commands-1.jsonl" log
    list 'echo a' 'echo "b" >/dev/stdout' 'test -e good && echo c' wait 'echo d'
    exits 2 pxrun --each=list --log=log --resume echo
    has 'the log log is of another command' stderr
    touch good
    pxrun -Q --each=list --log=log --resume | is c d

    # Its second run started over, and was ended after one line.
    cp "$source_dir/tests/each/program-1.jsonl" log
    list 1 2 3
    exits 2 pxrun --each=list --log=log --resume sh -c 'echo $0'
    pxrun -Q --each=list --log=log --resume sh -c 'test -e "stop.$0" && sleep 60; echo $0' | sort | is 2 3
}
check

claim "--resume refuses a command that does other work, and takes one that only runs otherwise"
body() {
    mkdir sub
    list 1 2
    exits 1 pxrun --each=list --log=log --resume test {} = 1
    for other in 'test {} = 2' '-D sub test {} = 1' '--export=ALL,X=1 test {} = 1' '-i list test {} = 1' '-n2 test {} = 1' ''; do
        # shellcheck disable=SC2086
        exits 2 pxrun --each=list --log=log --resume $other
        has 'is of another command.*--resume=anyway' stderr
    done
    (cd sub && exits 2 pxrun --each=../list --log=../log --resume test {} = 1)
    exits 1 pxrun --each=list --log=log --resume -t5 -J other --max-running=1 --retries=1 test {} = 1
    has '1 in an earlier run' stderr
    pxrun -Q --each=list --log=log --resume=anyway echo | is 2
    mv list log sub
    (cd sub && pxrun -Q --each=list --log=log --resume echo | is)
}
check

claim "a function that has changed is another program"
body() {
    list a
    work() { echo one; }
    export -f work
    pxrun -Q --each=list --log=log --resume work | is one
    work() { echo two; }
    exits 2 pxrun --each=list --log=log --resume work
    has 'another body of the function' stderr
}
check

claim "a line may not move if the program names its results by {#}"
body() {
    local save=(pxrun -Q --each=list --log=log --resume sh -c 'echo $0 >result.$1' {} '{#}')
    list a b
    "${save[@]}"
    list new a b
    exits 2 "${save[@]}"
    has '^pxrun: list:2: it had another number' stderr
    list a b new
    "${save[@]}"
    cat result.{1,2,3} | is a b new

    printf '%s\n' first a b | exits 2 "${save[@]/=list/=-}"
    has 'line 1 was another line when it ran' stderr
    cat result.{1,2,3} | is a b new
}
check

claim "nor if its own options do; if only its output's name has moved, a note says so"
body() {
    list '--export=ALL,N={#} -- echo $N'
    pxrun -Q --each=list --log=log --resume | is 1
    list true '--export=ALL,N={#} -- echo $N'
    exits 2 pxrun --each=list --log=log --resume
    has '^pxrun: list:2: it had another number' stderr

    list 'echo a'
    pxrun -Q --each=list --log=other --resume -o '{#}.out'
    list 'echo b' 'echo a'
    exits 0 pxrun --each=list --log=other --resume -o '{#}.out'
    has 'note: list:2 had another number' stderr
    is a b <1.out
}
check

claim "a new start that is refused forgets nothing, and another count of tasks is another command"
body() {
    list 'echo ran'
    pxrun -Q --each=list --log=log | is ran
    exits 1 pxrun --each=list --log=log -N2
    pxrun -Q --each=list --log=log --resume | is
    exits 2 pxrun --each=list --log=log --resume -N1 --ntasks-per-node=2
    has 'another number of tasks' stderr
}
check

claim "what is below a wait runs again if a line above has run since"
body() {
    list 'test -e good' wait 'echo below'
    exits 1 pxrun --each=list --log=log --resume
    touch good
    list 'test -e good'
    pxrun -Q --each=list --log=log --resume
    list 'test -e good' wait 'echo below'
    pxrun -Q --each=list --log=log --resume | is below
    pxrun -Q --each=list --log=log --resume | is
}
check

claim "untried lines go first, and a run that gets no further does not ask for another"
body() {
    list 'touch up; sleep 60' 'echo quick'
    end_it() {
        rm -f up
        pxrun --each=list --log=log --resume --max-running=1 >>out 2>err &
        eventually test -e up
        kill $!
        ends "$1" $!
    }
    end_it 75
    is <out
    end_it 75
    is quick <out
    end_it 1
    has 'status is 1 and not 75' err
}
check

claim "a log that is replaced stops the list, and reading one never keeps a step from it"
body() {
    list 'cp log copy && mv copy log && sleep 1' wait 'touch ran'
    exits 1 pxrun --each=list --log=log
    has 'the log log was moved, replaced or emptied' stderr
    [[ ! -e ran ]]

    pxrun --log=shared true
    while :; do pxrun --steps=all --log=shared; done >/dev/null &
    for _ in {1..40}; do pxrun --log=shared true; done
}
check

claim "after SIGKILL at any moment, no line is lost and only running ones are repeated"
body() {
    local kills=6
    seq 400 >list
    touch out
    for ((i = 1; i <= kills; i++)); do
        pxrun -Q --each=list --log=log --resume -c"$(nproc)" sh -c 'echo $0 >>out' &
        until (($(wc -l <out) >= i * 30)) || is_gone $! 2>/dev/null; do :; done
        kill -KILL $! || true
        wait $! || true
        ((i != 3)) || printf '{"pxrun":1,"line":400,"line_id":"torn' >>log
    done
    pxrun -Q --each=list --log=log --resume sh -c 'echo $0 >>out'
    sort -nu out | diff - list
    (($(wc -l <out) <= 400 + kills))
}
check

claim "SIGTERM and --cancel reach the running lines, which are then not ok, and start no other"
body() {
    list "trap 'echo saved; exit 0' TERM; touch up; sleep 60 & wait" 'touch ran'
    for how in signal cancel; do
        rm -f up log
        pxrun --each=list -c"$(nproc)" -J sweep --log=log --resume >out 2>err &
        eventually test -e up
        if [[ $how == signal ]]; then
            kill $!
            ends 75 $!
        else
            pxrun --cancel=sweep
            ends 1 $!
        fi
        is saved <out
        has '0 of 2 lines ok, 2 left to run' err
    done
    [[ ! -e ran ]]
}
check

claim "other signals are passed on, and Ctrl-Z stops the lines too"
body() {
    catcher() { trap 'touch got' USR1 && echo $$ && until [[ -e go ]]; do sleep 0.02; done; }
    write_script catcher catcher
    list './catcher "a;b" >pid 2>&1' true
    set -m
    pxrun -Q --each=list -c"$(nproc)" &
    set +m
    eventually test -s pid
    state_of() { ps -o state= -p "$1" | has "$2"; }
    kill -TSTP $!
    eventually state_of "$(<pid)" T
    eventually state_of $! T
    kill -CONT $!
    kill -USR1 $!
    eventually test -e got
    touch go
    ends 0 $!
}
check

claim "--stop ends the list, which can be resumed"
body() {
    list 'touch up; test -e go || sleep 60' wait 'echo after'
    pxrun --each=list --log=log --resume 2>err &
    eventually test -e up
    pxrun --stop
    ends 75 $!
    grep -c 'ended by pxrun --stop' err | is 1
    touch go
    pxrun -Q --each=list --log=log --resume | is after
}
check

claim "a log has one writer, and must be pxrun's"
body() {
    list "$(printf 'sh -c %q go' "$hold")"
    exits 2 pxrun --each=list --resume
    has '--log' stderr
    pxrun -Q --each=list --log=log -l >out &
    eventually has ready out
    exits 1 pxrun --each=list --log=log --resume
    has 'another pxrun is writing' stderr
    touch go
    ends 0 $!

    list 'touch ran'
    echo '{"pxrun":99}' >later
    for log in list later; do
        cp "$log" before
        exits 1 pxrun --each=list --log="$log" --resume
        has "$log:1 is" stderr
        exits 1 pxrun --log="$log" touch ran
        cmp "$log" before
    done
    exits 2 pxrun --each=list --log='log.%s'
    [[ ! -e ran ]]
}
check

claim "a log that cannot be written fails the command, but stops nothing"
body() {
    list 'echo a' wait 'echo b'
    exits 1 pxrun --each=list --log=/dev/full
    is a b <stdout
    has '/dev/full: No space left' stderr
    exits 1 pxrun --log=/dev/full echo a
    is a <stdout
}
check

claim "a single step's log is named by patterns"
body() {
    pxrun -J one --log='%x.%s.jsonl' sh -c 'echo $SLURM_STEP_ID' >number
    jq -r .state "one.$(<number).jsonl" | is running ok
}
check

finish
