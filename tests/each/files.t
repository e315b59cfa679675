#!/bin/bash
# What a list's text means, and what is wrong with it. There is no Slurm here.
. "$(dirname "$0")/lib.sh"
on_this_machine

claim "each line is a command of bash, and blank lines and comments are none"
body() {
    list '# a comment' '' 'echo {a,b}1 | tr a A' '   ' '  [[ -n $BASH ]] && echo bash # really' \
        'echo  plain   words' "echo '{}' -- x"
    exits 0 pxrun --each=list --max-running=1
    is 'A1 b1' bash 'plain words' '{} -- x' <stdout
    has '^pxrun: list: 4 of 4 lines ok, in 0:00' stderr
    exits 0 pxrun -Q --each=list
    is <stderr
}
check

claim "a plain command means what it would to the shell"
body() {
    echo 'echo no interpreter' >script
    chmod +x script
    uname() { echo function; }
    export -f uname
    list ./script uname 'X=1 printenv X' 'cd / && pwd >/dev/null' 'time true' 'exit 3' no-such-program
    exits 1 pxrun --each=list --max-running=1 --log=log
    is 'no interpreter' function 1 <stdout
    has '^real' stderr
    ends_in log .status | is 0 0 0 0 0 3 127
}
check

claim "with a program, a line is one argument and stays text"
body() {
    list 'a b; $(touch ran) "c"' -n '' wait '#x' ' %s {#} \ '
    pxrun -Q --each=list --max-running=1 printf '[%s][%s]\n' '{#}' 'is {}' |
        is '[1][is a b; $(touch ran) "c"]' '[2][is -n]' '[4][is wait]' '[5][is #x]' '[6][is  %s {#} \ ]'
    pxrun --each=list true 2>&1 | has 'note: list:6 ends in a blank'
    echo last | pxrun -Q --each=- echo '{#}' first | is '1 first last'
    [[ ! -e ran ]]
}
check

claim "files work as people save them"
body() {
    for text in 'echo a\r\n\r\nwait\r\n-n1 -- echo b\r\n' '\357\273\277echo a\nwait\necho b' \
        'echo a\rwait\recho b\r' '\techo a \t\nwait  # here\n -n1\t--\techo b\n\n\n'; do
        # shellcheck disable=SC2059 # the text is the format
        printf "$text" >list
        pxrun -Q --each=list | is a b
        pxrun -Q --each=<(cat list) | is a b
    done
    : >list
    exits 0 pxrun --each=list
    has '0 of 0 lines' stderr
}
check

claim "a file is checked whole, and each error names its line"
body() {
    list 'touch ran' '--ntasks=x -- true' '-n2 true' '-n1 -- # nothing' 'echo a \ ' $'echo\xc2\xa0a' \
        '--log=x -- true' '--no-such -- true'
    exits 2 pxrun --each=list
    has '^pxrun: list:2: .*--ntasks.*x' stderr
    has "^pxrun: list:3: .*needs ' -- '" stderr
    has '^pxrun: list:4: no command' stderr
    has '^pxrun: list:5: .*backslash' stderr
    has '^pxrun: list:6: .*no-break space' stderr
    has '^pxrun: and 2 more bad lines' stderr

    list 'touch ran' '-N2 -- true'
    exits 1 pxrun --each=list
    has '^pxrun: list:2: ' stderr
    echo 'touch ran' | iconv -t UTF-16 >list
    exits 2 pxrun --each=list
    has 'list:1 .*UTF-8' stderr
    { echo 'touch ran' && head -c 200000 /dev/zero | tr '\0' x; } >list
    exits 2 pxrun --each=list
    has 'list:2: .*131071 bytes' stderr
    exits 1 pxrun --each=missing
    has 'missing: No such file' stderr
    exits 1 pxrun --each=.
    has 'Is a directory' stderr
    [[ ! -e ran ]]
}
check

claim "lines from a pipe start as they arrive, and a bad one fails alone"
body() {
    mkfifo pipe
    pxrun --each=pipe >out 2>err &
    exec 3>pipe
    echo 'echo first' >&3
    eventually has first out
    printf '%s\n' '--bad -- true' 'echo second' >&3
    eventually has second out
    exec 3>&-
    ends 1 $!
    has '^pxrun: pipe:2: .*--bad' err
    has '2 of 3 lines ok, 1 failed' err
}
check

claim "a note on lines' options is given once"
body() {
    list '--msg-timeout=5 -- true' '--msg-timeout=5 -- true'
    exits 0 pxrun --each=list
    grep -c 'note: line 1: .*--msg-timeout' stderr | is 1
    lacks 'line 2' stderr
}
check

claim "a line has no input, unless it is given a file"
body() {
    echo one >a
    echo two >'b%t'
    list cat
    echo "not for the lines" | pxrun -Q --each=list | is
    list a 'b%t'
    pxrun -Q --each=list -i '{}' sh -c cat | sort | is one two
    for input in all /dev/stdin /dev/fd/0; do
        echo | exits 2 pxrun --each=list -i $input true
        has 'cannot share' stderr
    done
}
check

claim "nothing below a wait starts if a line above it could not be started"
body() {
    touch file
    list '-o file/below -- true' wait 'touch ran'
    exits 1 pxrun --each=list
    has 'none below it starts' stderr
    [[ ! -e ran ]]
}
check

claim "a file that is edited while it runs is not read again"
body() {
    list 'seq -f "echo changed %g" 200 >list' wait 'echo as it was'
    pxrun --each=list 2>stderr | is 'as it was'
    has 'list was edited while it ran' stderr
}
check

claim "--dry-run shows the commands and how many run at once, and runs none"
body() {
    lstopo-no-graphics -i 'package:2 core:4 pu:1' machine.xml
    { yes 'touch ran' || true; } | head -n 20 >list
    pxrun --each=list --topology=machine.xml -c2 --dry-run | tail -n 3 |
        is '    20  touch ran' '20 lines like line 1: 1 task on 1 node, with 2 CPUs' \
            '20 lines to run, 4 at once'
    pxrun --each=list --topology=machine.xml --max-running=3 --dry-run=json | jq .at_once | is 3
    list '-n6 -- a' '-n4 -- b' c wait d
    pxrun --each=list --topology=machine.xml --dry-run | tail -n 1 |
        is '4 lines to run, 2 at once before the first wait'
    echo "it's" | pxrun --each=- --topology=machine.xml --dry-run touch 'x{#}' | is "     1  touch x1 'it'\\''s'" \
        '1 line like line 1: 1 task on 1 node, with 1 CPU' '1 line to run, 1 at once'
    echo * | is 'list machine.xml'
}
check

finish
