#!/bin/bash
# Where the output of a list's lines goes, and what the list says of them. There is no Slurm here.
. "$(dirname "$0")/lib.sh"
needs script
on_this_machine

claim "each line's output comes whole, however much it is"
body() {
    # The two take turns, so streaming would mix them.
    list "echo a1; touch a; until [ -e b ]; do sleep 0.02; done; seq -f 'a%.0f' 2 2000000" \
        "until [ -e a ]; do sleep 0.02; done; seq -f 'b%.0f' 2000000; touch b"
    pxrun -Q --each=list --overlap >out
    cut -c1 out | uniq | sort | is a b
    grep a out | cmp - <(seq -f 'a%.0f' 2000000)
    grep b out | cmp - <(seq -f 'b%.0f' 2000000)
}
check

claim "with no room in TMPDIR, large output comes in pieces, and none is lost"
body() {
    list 'seq 4000000'
    (ulimit -f 1 && pxrun --each=list 2>err) | cmp - <(seq 4000000)
    has 'line 1, .* comes in pieces' err
}
check

claim "-l streams output after the line's number"
body() {
    list '# one' "$(printf 'sh -c %q go; printf end; echo error >&2' "$hold")"
    pxrun -Q --each=list -l >out 2>err &
    eventually has '^2: ready$' out
    touch go
    ends 0 $!
    is '2: ready' '2: end' <out
    is '2: error' <err
}
check

claim "-o and -e name a file for each line, or one for all"
body() {
    list a 7 'b%t'
    pxrun -Q --each=list -o 'out/{}' -e '{#}' sh -c 'echo out $0; echo error $0 >&2' | is
    cat out/a out/7 'out/b%t' 1 2 3 | is 'out a' 'out 7' 'out b%t' 'error a' 'error 7' 'error b%t'
    pxrun -Q --each=list -n2 --overlap -o 'rank%t-{}' echo
    cat rank0-a 'rank1-b%t' | is a 'b%t'
    pxrun -Q --each=list -J 'name-{}' -o '%x.out' sh -c 'echo $SLURM_JOB_NAME'
    is name-7 <name-7.out

    echo old >all.txt
    list 'echo a' 'echo b >&2' '-o own -- echo c'
    pxrun -Q --each=list -o all.txt | is
    sort all.txt | is a b
    is c <own
}
check

claim "a line whose file cannot be opened does not run"
body() {
    touch plain
    list '-o plain/out -- touch ran' 'echo fine'
    exits 1 pxrun --each=list
    has 'list:1: cannot open plain/out' stderr
    is fine <stdout
    list 'touch ran'
    exits 1 pxrun --each=list -o plain/out
    [[ ! -e ran ]]
}
check

claim "a line whose output is lost is not logged as ok"
body() {
    list 'echo lost' true '-o /dev/full -- echo lost too'
    exits 1 sh -c 'pxrun --each=list --log=log --resume >/dev/full'
    has 'No space left' stderr
    ends_in log '"\(.line) \(.state)"' | sort | is '1 failed' '2 ok' '3 failed'
}
check

claim "a reader that leaves ends the list, and one that stalls does not make it deaf"
body() {
    exits 141 bash -c 'yes | pxrun --each=- echo | head -n 1; exit "${PIPESTATUS[1]}"'
    is <stderr
    mkfifo pipe
    exec 3<>pipe
    list 'touch up; yes' 'touch ran'
    pxrun --each=list -l --max-running=1 --kill-wait=1 >pipe 2>err &
    eventually test -e up
    kill $!
    ends 75 $!
    [[ ! -e ran ]]
}
check

claim "the summary names the first failures, with the end of their standard error"
body() {
    list true "seq 10 >&2; printf '\\033[2J' >&2; exit 3" 'kill -SEGV $$' false false false false
    exits 1 pxrun --each=list --max-running=1 --log=log
    sed -n '/1 of 7 lines ok, 6 failed/,$p' stderr | tail -n +2 >summary
    head -n 5 summary | cut -c -13 | is '  list:2: seq' '      rank 0 ' '      | 9' '      | 10' '      |  [2J'
    has 'killed by signal 11' summary
    tail -n 1 summary | is '  and 1 more'
    pxrun --steps --log=log >steps
    has '1 of 7 lines ok, 6 failed' steps
    grep -F -f summary steps | diff - summary
}
check

claim "no line, try or resumed run overwrites another's output, but a new run starts afresh"
body() {
    list 1 2 3
    for file in out.%N out.%t 'out.{#}' 'out.{#}.%t' 'out.{//}x'; do
        sweep() { pxrun --each=list --log=log --retries=1 -o "$file" "$@" sh -c 'echo $0; [ $0 != 2 ]'; }
        exits 1 sweep
        exits 1 sweep
        sort out.* | is 1 2 2 3
        exits 1 sweep --resume
        sort out.* | is 1 2 2 2 2 3
        rm out.*
    done
    list '-o same -- echo a' '-o ./same -- echo b'
    echo old >same
    pxrun -Q --each=list
    sort same | is a b
    list '-o first.%t -- echo a' wait '-o first.0 -- echo b'
    pxrun -Q --each=list
    is a b <first.0
    list 'echo a' 'echo b'
    exits 1 pxrun --each=list -e list
    has 'list is the list or its log' stderr
    wc -l <list | is 2
}
check

claim "a line's own file has its output and errors in their order"
body() {
    list 'for i in {1..200..2}; do echo $i; echo $((i + 1)) >&2; done'
    pxrun -Q --each=list -o '{#}.out'
    seq 200 | cmp - 1.out
}
check

claim "a client that takes no output holds its list up, so that the hub keeps little of it"
body() {
    seq 60 >list
    pxrun -Q --each=list -c"$(nproc)" sh -c 'touch up.$0; until [ -e go ]; do sleep 0.02; done
        head -c 500000 /dev/zero' | wc -c >count &
    eventually test -e up.1
    client=$(jobs -p)
    kill -STOP "$client"
    touch go
    eventually test -e up.10
    sleep 1
    (($(find . -name 'up.*' | wc -l) < 25))
    kill -CONT "$client"
    ends 0 $!
    is $((60 * 500000)) <count
}
check

claim "a terminal gets a bar, and --steps one row"
body() {
    list true "$(printf 'sh -c %q go' "$hold")"
    TERM=xterm script -qefc 'stty cols 100; pxrun --each=list --log=log -J sweep' /dev/null >screen &
    eventually has '\[#+\.+\] 1 of 2 lines ok, 1 running, [0-9]+% of CPUs held, about 0:00:[0-9]+ left' screen
    pxrun --steps=json | jq -c '[.steps[] | [.name, .list.ok, .list.running]]' | is '[["sweep",1,1]]'
    pxrun --steps --log=log | has '1 of 2 lines ok, 1 running, [1-9][0-9]*% of CPUs held'
    touch go
    ends 0 $!
}
check

claim "--prolog and --epilog run for each line"
body() {
    note() { echo "$1 ${*: -1}" >>order && [[ ${*: -1} != bad ]]; }
    write_script prolog note prolog
    write_script epilog note epilog
    write_script task note task
    list good bad
    exits 1 pxrun --each=list --max-running=1 --prolog=./prolog --epilog=./epilog ./task
    is 'prolog good' 'task good' 'epilog good' 'prolog bad' 'epilog bad' <order
    has 'list:2: its prolog failed' stderr
}
check

finish
