# shellcheck shell=bash
# What the tests of lists share. Source it in place of tap.sh.
# shellcheck source=tests/lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/../lib.sh"
needs jq
export XDG_STATE_HOME=$scratch/state

# on_this_machine: with no Slurm, and a hub that no other test has.
on_this_machine() {
    export PXRUN_BOOTSTRAP=local PXRUN_LINGER=2 ZE_AFFINITY_MASK=$$
}

# list LINE...: writes the file `list`.
list() {
    printf '%s\n' "$@" >list
}

# ends_in LOG FILTER: the filter of jq, for the record of each line's end.
ends_in() {
    jq -r "select(.line and .end) | $2" "$1"
}
