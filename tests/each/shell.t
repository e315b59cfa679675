#!/bin/bash
# A line runs as bash would run it, or is refused. No Slurm is needed.
. "$(dirname "$0")/lib.sh"
on_this_machine

# refused PATTERN LINE [OPTION...]: nothing of a list with that second line runs.
refused() {
    list 'touch ran' "$2"
    exits 2 pxrun --each=list "${@:3}"
    has "^pxrun: list:2: .*$1" stderr
    [[ ! -e ran ]]
}

claim "each line prints what it prints under bash, and has the same status"
body() {
    cat >list <<'LIST'
/bin/echo "$(echo x | tr -d '"')" && echo second
/bin/echo $'a\'b'; echo second
/bin/echo a #' ; echo no
/bin/echo "${unset:-"x"}" || echo no; /bin/echo second
/bin/echo $# "$0" "$@"
echo --version
printf %s\\n a
/bin/echo a\ 
case a in a) echo case ;; esac
f() { return 4; }; f
trap 'echo own trap' EXIT; sh -c 'exit 5'
set -eu; IFS=,; false; echo no
exec sh -c 'exit 6'
kill -PIPE $$; echo no
! true
sleep 60 & kill $!; echo ended
false & wait $!
LIST
    while IFS= read -r line; do /bin/bash -c "$line" && echo 0 >&3 || echo $? >&3; done <list >expected 3>statuses
    exits 1 pxrun --each=list --max-running=1 --log=log
    diff expected stdout
    ends_in log .status | diff statuses -
}
check

claim "a line waits for its background jobs, and fails with them"
body() {
    list '(sleep 0.3; touch a) >/dev/null 2>&1 &' 'sh -c "sleep 0.3; exit 3" &>/dev/null &' \
        'false &' 'sleep 0.2 | sh -c "cat; exit 4" & sleep 0.1 & exit' wait 'test -e a'
    exits 1 pxrun --each=list --overlap --log=log
    ends_in log '"\(.line) \(.status)"' | sort | is '1 0' '2 3' '3 1' '4 4' '6 0'
}
check

claim "the last job counts though it ended early, unless the line has seen to it"
body() {
    list 'sh -c "exit 3" & sleep 0.3' 'sh -c "exit 127" & sleep 0.3' 'false & wait $! || true' 'false & wait; sleep 0.1' \
        'head -n 1 <(yes)' 'sleep 0.2 &' 'set -u; wait; /bin/true' 'false & disown; sleep 0.1'
    exits 1 pxrun --each=list --overlap --log=log
    ends_in log '"\(.line) \(.status)"' | sort | is '1 3' '2 127' {3..8}' 0'
}
check

claim "the shell lets a program catch a signal, and after SIGTERM starts no further command"
body() {
    catcher() {
        trap 'echo got' USR1
        trap 'sleep 0.3; echo saved; exit 0' TERM
        touch "up.$1"
        while :; do sleep 0.02; done
    }
    write_script catcher catcher
    list './catcher a >a 2>/dev/null; touch ran' './catcher b >b 2>/dev/null & wait; touch ran' \
        'touch "ran$(touch up.c; sleep 60)"'
    pxrun --each=list --overlap -J sweep 2>err &
    eventually test -e up.a -a -e up.b -a -e up.c
    kill -USR1 $!
    eventually has got a
    eventually has got b
    kill $!
    ends 75 $!
    cat a b | is got saved got saved
    [[ ! -e ran ]]
}
check

claim "a line that only changes its own shell is refused"
body() {
    for line in 'cd sub' 'cd "$(dirname "$0")" || exit 1' 'export A=1 B="x; y"' 'A=1' 'N=$(nproc --all)' \
        'module load gcc 2>/dev/null' 'module purge && module load gcc' 'source ~/env/bin/activate' \
        '. ./env.sh # first' 'conda activate x' 'set -euo pipefail' 'ulimit -s unlimited' '-n1 -- cd sub'; do
        refused "changes only this line's own shell" "$line"
    done
    refused 'write wait alone' 'wait $pid'
    list 'cd / && pwd' 'A=1 printenv A' 'export B=2; printenv B' 'umask' 'set >variables' 'A=$(echo 3) printenv A'
    pxrun -Q --each=list --max-running=1 | is / 1 2 "$(umask)" 3
}
check

claim "a command that spans lines is refused, and checking it runs nothing"
body() {
    for line in 'for i in 1 2; do' 'done' 'if true; then' 'fi' 'cat <<END' 'echo "open' 'true &&' 'f() {' \
        'echo $(if)' '}; touch ran; ('; do
        refused 'bash cannot read it' "$line"
    done
}
check

claim "tasks that would overwrite each other through the shell are refused"
body() {
    refused 'each other in out; let the line call pxrun' '-O -n2 -- hostname >out'
    refused 'each other in out; let the line call pxrun' 'hostname &> out' -O -n2
    refused 'each other in out' '-O -n2 -- hostname | tee out'
    list '-O -n2 -- echo a >>all 2>&1' '-O -n2 -- echo b >own.$SLURM_PROCID' '-O -n2 -- echo ">" >/dev/null' \
        '-n1 -- echo c >one'
    pxrun -Q --each=list
    cat all own.? one | is a a b b c
}
check

claim "what another tool would have obeyed is refused or named"
body() {
    refused 'write wait alone' '#DISBATCH BARRIER'
    refused 'put that text on each line' '#DISBATCH PREFIX cd /;'
    refused 'seq N' '#disbatch repeat 5 true'
    refused 'only another tool sets DISBATCH_STREAM_INDEX' 'echo $DISBATCH_STREAM_INDEX'
    list '#!/bin/bash' '#SBATCH -N2' true
    exits 0 pxrun --each=list
    has 'list:2 is only a comment here' stderr
    for words in 'echo {1}' 'echo x{1.}.out' 'echo {2}' 'echo {%}' 'echo {=s/a/b/=}' 'echo ::: a b' '-o {1}.log echo'; do
        # shellcheck disable=SC2086
        exits 2 pxrun --each=list $words
        has 'GNU parallel' stderr
    done
    list a
    pxrun -Q --each=list echo '${1}' 'x{2}' '{0}{1}' | is '${1} x{2} {0}{1} a'
}
check

claim "placeholders mean what they do in GNU parallel, in -D and --export too"
body() {
    list a.in d.1/b.tar.gz /c /e/f/g
    pxrun -Q --each=list --max-running=1 echo '{.}' '{/}' '{//}' '{/.}' |
        is 'a a.in . a' 'd.1/b.tar b.tar.gz d.1 b.tar' '/c c / c' '/e/f/g g /e/f g'
    mkdir 'x,y' z
    list x,y/in "$PWD/z/in"
    pxrun -Q --each=list --max-running=1 -D '{//}' --export='ALL,CASE={#}:{}' sh -c 'echo "$PWD $CASE"' |
        is "$PWD/x,y 1:x,y/in" "$PWD/z 2:$PWD/z/in"
}
check

claim "an exported function can be the program, and BASH_ENV is read"
body() {
    shout() { echo "$#: $1!"; }
    export -f shout
    list 'a b'
    pxrun -Q --each=list shout | is '1: a b!'
    echo 'export FROM_FILE=yes' >start
    list 'printenv FROM_FILE'
    BASH_ENV=$PWD/start pxrun -Q --each=list | is yes
}
check

claim "a line may call pxrun although PXRUN_LOG names the list's log"
body() {
    list 'pxrun -n1 echo inner'
    PXRUN_LOG=$PWD/log pxrun -Q --each=list | is inner
    ends_in log .state | is ok
}
check

finish
