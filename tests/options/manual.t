#!/bin/bash
# The manual is well formed, and its examples are true. table.c checks that it has every option.
. "$(dirname "$0")/../tap.sh"
needs mandoc lstopo-no-graphics

# Prints the literal blocks among the examples of a page, each with a line "--" after it.
examples_of() {
    sed -n '/^\.Sh EXAMPLES/,$ { /^\.Bd -literal/,/^\.Ed/ { /^\.Bd/d; s/^\.Ed/--/; s/^\\&//; s/\\e/\\/g; p } }' \
        "$source_dir/man/$1"
}

# Repeats a transcript, with what each command prints now.
replay() {
    local line command=''
    while IFS= read -r line; do
        [[ $line == '$ '* || -n $command ]] || continue
        echo "$line"
        command+=${line#'$ '}$'\n'
        [[ $line != *\\ ]] || continue
        eval "$command" </dev/null 2>&1 || true
        command=''
    done
}

for page in "$source_dir"/man/*.[1-8]; do
    claim "${page##*/} passes mandoc -Tlint" <<<'mandoc -Tlint "$page"'
done

claim "the examples in pxrun.1 print what it says" <<'END'
    examples_of pxrun.1 | grep -vx -- -- >expected
    (($(grep -c '^\$ pxrun' expected) >= 2))
    replay <expected | diff -u expected -
END

claim "the examples in pxrun.conf.5 are accepted" <<'END'
    examples_of pxrun.conf.5 | csplit -sz --suppress-matched -f conf - '/^--$/' '{*}'
    for conf in conf*; do
        PXRUN_CONF=$conf exits 2 pxrun
        has 'no program to run' stderr
    done
END

finish
