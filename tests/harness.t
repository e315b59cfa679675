#!/bin/bash
# The harness itself: a claim that is false must fail.
. "$(dirname "$0")/tap.sh"

# Reports on one claim with the given body, from a script of its own.
report_on() {
    printf '. %q\nclaim_timeout=%s claim it <<<%q\nfinish\n' \
        "$source_dir/tests/tap.sh" "${2:-60}" "$1" >inner.t
    ONLY='' bash inner.t
}

for body in 'false; true' 'false | cat' 'not true' 'exits 3 true' 'echo a | is b' 'echo | is' \
    'echo a | has b' 'echo a | lacks a' 'lacks a no-such-file' ''; do
    claim "the claim '$body' fails" <<'END'
        exits 1 report_on "$body"
        has '^not ok 1 - it$' stdout
END
done

claim "true claims hold" <<'END'
    report_on 'not false; exits 1 false; is <stdout; seq 2 | is 1 2; seq 2 | has 2; seq 2 | lacks 3' |
        has '^ok 1 - it$'
END

claim "a claim that hangs is ended" <<'END'
    exits 1 report_on 'sleep 1000' 0.1
    has 'timed out' stdout
END

finish
