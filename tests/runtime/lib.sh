# shellcheck shell=bash
# What the tests of the running side share. Source it in place of tap.sh.
# shellcheck source=tests/tap.sh
. "$(dirname "${BASH_SOURCE[0]}")/../tap.sh"

programs=$source_dir/tests/runtime/programs
export OMPI_MCA_pml=ob1 # no fabric here, and looking for one takes 200 ms

# build NAME SOURCE COMPILER [FLAG...]: leaves the program in $scratch.
build() {
    local name=$1 source=$2 compiler=$3
    shift 3
    "$compiler" -o "$scratch/$name" "$programs/$source" "$@" >&2 && return 0
    echo "Bail out! $compiler cannot build $source"
    exit 1
}

build_pmix_cases() {
    local flags
    read -ra flags <<<"${FLAGS_FOR_PMIX:-$(pkg-config --cflags --libs pmix)}"
    build pmix pmix_cases.c cc "${flags[@]}"
}

parent_of() {
    ps -o ppid= -p "$1" | tr -d ' '
}

is_gone() {
    [[ $(ps -o stat= -p "$1") != [^Z]* ]]
}

# listener_of PATTERN [NODE]: the process that listens on a socket whose address matches.
listener_of() {
    ${2:+on "$2"} ss -Hlnptx | grep -E -- "$1" | grep -Po 'pid=\K\d+' | sort -n | head -n 1 | grep .
}

hub_pid() {
    listener_of "@pxrun/$EUID/[^ ]*/${SLURM_JOB_ID}(\+[0-9a-f]+)? "
}

# agent_pid NODE
agent_pid() {
    listener_of "@pxrun/$EUID/[^ ]*/$SLURM_JOB_ID/agent" "$1"
}

# has_lines COUNT FILE
has_lines() {
    [[ -e $2 ]] && (($(wc -l <"$2") >= $1))
}

# steps_are STATE COUNT
steps_are() {
    [[ $(pxrun --steps=json | jq --arg state "$1" '[.steps[] | select(.state == $state)] | length') == "$2" ]]
}

# ends STATUS PID: waits for a background command.
ends() {
    local status=0
    wait "$2" || status=$?
    ((status == $1)) && return 0
    echo "expected status $1, not $status" >&2
    return 1
}

# Every node's /dev/shm and /tmp hold no file of pxrun's or of an MPI's.
no_files_are_left() {
    local node
    for node in $(scontrol show hostnames); do
        on "$node" find /dev/shm /tmp -mindepth 1 -maxdepth 1 \
            \( -path '/dev/shm/*' -o -name 'pxrun*' -o -name 'ompi*' -o -name 'pmix*' \) | is || return
    done
}

# A task for `sh -c` that prints "ready" and runs until the file named by $0 appears.
export hold='echo ready; until [ -e "$0" ]; do sleep 0.02; done'
