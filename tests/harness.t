#!/bin/bash
# The harness itself: a claim that is false must fail, and its report must say why.
. "$(dirname "$0")/tap.sh"

# run_script LINE...: runs a test script of these lines.
run_script() {
    printf '%s\n' ". ${source_dir@Q}/tests/tap.sh" "$@" finish >inner.t
    ONLY='' VERBOSE='' bash inner.t
}

# report_on BODY [TIMEOUT]: the body is line 4 of the script.
report_on() {
    run_script "claim_timeout=${2:-60} claim it" 'body() {' "$1" '}' check
}

for line in 'false; true' 'false | cat' 'not true' 'exits 3 true' 'echo a | is b' 'echo | is' \
    'echo a | has b' 'echo a | lacks a' 'lacks a no-such-file' 'ends 0' \
    'false & first=$!; true & ends 0 $first $!'; do
    claim "the claim '$line' fails"
    body() {
        exits 1 report_on "$line"
        has '^not ok 1 - it$' stdout
    }
    check
done

claim "true claims hold"
body() {
    report_on 'not false; exits 1 false; is <stdout; seq 2 | is 1 2; seq 2 | has 2; seq 2 | lacks 3' |
        has '^ok 1 - it$'
}
check

claim "a function becomes a program, with its first arguments"
body() {
    show() { printf '<%s>\n' "$@"; }
    write_script bin/show show 'a  b' '$c'
    bin/show '*' | is '<a  b>' '<$c>' '<*>'
    write_script plain show
    ./plain one | is '<one>'
}
check

claim "a failure names its line and its command"
body() {
    exits 1 report_on 'test -e absent'
    has 'inner.t:4: status 1 from: test -e absent$' stdout
}
check

claim "a claim without a body fails, though the one before had one"
body() {
    exits 1 run_script 'claim first' 'body() { true; }' check 'claim second' check
    has '^ok 1 - first$' stdout
    has '^not ok 2 - second$' stdout
}
check

claim "a claim without a check ends the script, as does a check without a claim"
body() {
    exits 1 run_script 'claim first' 'body() { true; }' 'claim second' 'body() { true; }' check
    has '^Bail out!.* first$' stdout
    exits 1 run_script 'claim last' 'body() { true; }'
    has '^Bail out!.* last$' stdout
    exits 1 run_script 'body() { true; }' check
    has '^Bail out! line 3 ' stdout
}
check

claim "a claim that hangs is ended"
body() {
    exits 1 report_on 'sleep 1000' 0.1
    has 'timed out' stdout
}
check

claim "a wait that times out shows what it waited for, and its last error"
body() {
    exits 1 report_on 'eventually true; eventually ls absent' 2
    has 'inner.t:4: still waiting for: ls absent$' stdout
    has 'absent.*No such file' stdout
    lacks 'waiting for: true' stdout
}
check

finish
