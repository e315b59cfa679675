#!/bin/bash
# What pxrun says about itself: --help, --version, lists of forms, and completion.
. "$(dirname "$0")/../tap.sh"

claim "--help fits two screens, and starts with the everyday options"
body() {
    pxrun --help >help
    (($(wc -l <help) <= 80))
    grep -m1 -- '^  -' help | has --ntasks=N
    lacks --tree-width help
}
check

claim "--help=all has the rest, and no line of either is wider than 80 columns"
body() {
    pxrun --help=all >help
    has --tree-width help
    has --mail-type help
    pxrun -h | cat - help | lacks '.{81}'
}
check

claim "--version ends with the version number"
body() {
    pxrun --version | has '^pxrun [0-9]+\.[0-9]+\.[0-9]+$'
}
check

claim "an unknown option is status 2 and a refused one status 1, each with one line"
body() {
    exits 2 pxrun --lable true
    is 'pxrun: unknown option --lable; did you mean --label?' <stderr
    exits 1 pxrun --het-group=1 true
    wc -l <stderr | is 1
    is <stdout
}
check

claim "--mpi=list names the interfaces"
body() {
    pxrun --mpi=list | cut -d' ' -f1 | is pmix pmi2 cray_shasta none
}
check

# Prints the forms that --OPTION=help lists, with a number for each placeholder.
forms_of() {
    pxrun "--$1=help" | grep -o '^[a-z][^ ]*' | sed -E 's/[,:]\.\.\.//; s/[A-Z]+/1/g'
}

for option in cpu-bind distribution gpu-bind gres hint mem-bind; do
    claim "every form that --$option=help lists is well formed"
    body() {
        forms_of "$option" >forms
        (($(wc -l <forms) >= 3))
        while read -r form; do
            # The missing program is only noticed once all values have passed.
            exits 2 pxrun "--$option=$form"
            has 'no program to run' stderr
        done <forms
    }
    check
done

# Prints what bash would offer for the end of this line.
offers() {
    . "$source_dir/launcher/options/completions/pxrun"
    compopt() { :; }
    COMP_LINE=$1 COMP_POINT=${#1}
    _pxrun pxrun "${1##*[ =:]}"
    ((${#COMPREPLY[@]} == 0)) || printf '%s\n' "${COMPREPLY[@]}"
}

claim "bash completes options and their values"
body() {
    offers 'pxrun -n2 --cpus-' | is --cpus-per-task= --cpus-per-gpu=
    offers 'pxrun --lab' | is --label
    offers 'pxrun --dry-run=' | is table map json
    offers 'pxrun --cpu-bind=ma' | is map_cpu: mask_cpu: map_ldom: mask_ldom:
    offers 'pxrun --output=' | is
    offers 'pxrun -l pxru' | has '^pxrun$'
}
check

finish
