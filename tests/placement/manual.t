#!/bin/bash
# The worked examples of the manual print what it says they do.
. "$(dirname "$0")/../tap.sh"

# A literal block that starts with "$ pxrun" has a command, perhaps continued, and then its output.
awk '/^\.Bd -literal/ { first = 1; next }
     first { first = 0; if (/^\$ pxrun .*--topology=/) { file = ++count ".sh"; sub(/^\$ /, "") } }
     /^\.Ed/ { file = "" }
     file { continued = sub(/\\e$/, "\\"); sub(/^\\&/, ""); print > file
            if (!continued) file = count ".out" }' "$source_dir/man/pxrun-placement.7" "$source_dir/man/pxrun.1"

claim "the manual has examples for CPUs, OpenMP and GPUs"
body() {
    [[ -s ../3.out ]]
}
check

for example in [0-9]*.sh; do
    claim "$(head -n 1 "$example")"
    body() {
        (cd "$source_dir/tests/placement/topologies" && bash "$scratch/$example") 2>&1 |
            diff "$scratch/${example%.sh}.out" -
    }
    check
done

claim "the README's example prints what it says"
body() {
    awk '/^```/ { shown = 0 } /^\$ pxrun --topology/ { shown = 1 } shown' "$source_dir/README.md" >shown
    (cd "$source_dir" && sed -n '1s/^\$ //p' "$OLDPWD/shown" | bash) | diff <(sed 1d shown) -
    has 'tasks on' shown
}
check

finish
