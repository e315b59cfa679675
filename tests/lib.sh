# shellcheck shell=bash
# What the tests of the running side share. Source it in place of tap.sh.
# shellcheck source=tests/tap.sh
. "$(dirname "${BASH_SOURCE[0]}")/tap.sh"

programs=$source_dir/tests/programs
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
    [[ $(ps -o stat= -p "${1:?is_gone needs a process}") != [^Z]* ]] && return 0
    ps -o pid,stat,args -p "$1" >&2
    return 1
}

bytes_written_by() {
    pgrep -x "$1" | xargs -I{} grep -H wchar /proc/{}/io
}

# are_stalled COUNT NAME: so many processes of that name exist, and for 0.3 s none writes a byte.
are_stalled() {
    local before
    pgrep -cx "$2" | is "$1" || return
    before=$(bytes_written_by "$2") || return
    sleep 0.3
    bytes_written_by "$2" | is "$before"
}

# listener_of PATTERN [NODE]: the process that listens on a socket whose address matches.
listener_of() {
    ${2:+on "$2"} ss -Hlnptx | grep -E -- "$1" | grep -Po 'pid=\K\d+' | sort -n | head -n 1 | grep .
}

hub_pid() {
    listener_of "@pxrun/$EUID/[^ ]*/${SLURM_JOB_ID}(\.s[0-9]+)?(\+[0-9a-f]+)? "
}

# agent_pid NODE
agent_pid() {
    listener_of "@pxrun/$EUID/[^ ]*/$SLURM_JOB_ID(\.s[0-9]+)?/agent" "$1"
}

# has_lines COUNT FILE
has_lines() {
    local count
    count=$(wc -l <"$2") || return
    ((count >= $1)) && return 0
    printf '%s has only %d lines:\n%s\n' "$2" "$count" "$(<"$2")" >&2
    return 1
}

# steps_are STATE COUNT
steps_are() {
    pxrun --steps=json | jq --arg state "$1" '[.steps[] | select(.state == $state)] | length' | is "$2"
}

# Every node's /dev/shm and /tmp hold no file of pxrun's or of an MPI's.
# The folders that the machine's /tmp had before the cluster are mount points there.
no_files_are_left() {
    local node nodes
    nodes=$(scontrol show hostnames | grep .) || return
    for node in $nodes; do
        on "$node" find /dev/shm /tmp -mindepth 1 -maxdepth 1 \
            \( -path '/dev/shm/*' -o -name 'pxrun*' -o -name 'ompi*' -o -name 'pmix*' \) \
            ! -exec mountpoint -q {} \; -print | is || return
    done
}

# A task for `sh -c` that prints "ready" and runs until the file named by $0 appears.
export hold='echo ready; until [ -e "$0" ]; do sleep 0.02; done'
