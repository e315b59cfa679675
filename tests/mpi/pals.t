#!/bin/bash
# What the agents give Cray's PMI, beside what Slurm's own plugin gives it.
. "$(dirname "$0")/../tap.sh"
needs python3
in_cluster -N 3 --cpus 4 --conf MpiParams=ports=12000-12099
in_job -N3 --exclusive
export PXRUN_BACKEND=agents

keep() {
    cp "$PALS_APINFO" "$1.$PALS_RANKID"
    env | grep -E '^(PALS|PMI)_' | sort >"$1.$PALS_RANKID.env"
}
write_script "$scratch/keep" keep

as_text() {
    python3 "$source_dir/tests/mpi/apinfo.py" "$1"
}

# Slurm 22.05 writes version 1. Later ones write the same bytes as the agents.
files_agree() {
    local last=$1
    cmp ours.0 "ours.$last"
    as_text theirs.0 >expected
    has '^rank ' expected
    as_text ours.0 | diff -u expected -
    (($(od -An -N4 -td4 theirs.0) == 1)) || cmp theirs.0 ours.0
}

claim "the file is Slurm's, for block, cyclic and uneven layouts"
body() {
    for line in "-N2 -n4 -c2 -wn[1-2]" "-N3 -n5 -c1 -mcyclic" "-N2 -n5 -c1 -wn[2-3] -mplane=2" \
        "-N1 -n1 -c1 -wn2"; do
        read -ra options <<<"$line"
        srun --mpi=cray_shasta "${options[@]}" ../keep theirs
        pxrun --mpi=cray_shasta "${options[@]}" ../keep ours
        files_agree $((${options[1]#-n} - 1))
    done
}
check

claim "and for --multi-prog"
body() {
    printf '%s\n' '0,3 ../keep' '1-2,4 ../keep' >programs
    srun --mpi=cray_shasta -N3 -n5 -c1 -mcyclic --multi-prog programs theirs
    pxrun --mpi=cray_shasta -N3 -n5 -c1 -mcyclic --multi-prog programs ours
    files_agree 4
    has '^command 2 2 1$' expected
}
check

claim "each part of 'a : b' is a command"
body() {
    pxrun --mpi=cray_shasta -N1 -n1 -c2 ../keep ours : -N1 -n2 -c1 ../keep ours
    as_text ours.0 | grep command | is "command 1 1 2" "command 2 2 1"
}
check

claim "each rank has Slurm's variables, and all have the same ports and secret"
body() {
    srun --mpi=cray_shasta -N2 -w n1,n2 -n3 -mcyclic ../keep theirs
    pxrun --mpi=cray_shasta -N2 -w n1,n2 -n3 -mcyclic ../keep ours
    own='^(PALS_(APID|APINFO|SPOOL_DIR)|PMI_(CONTROL_PORT|SHARED_SECRET))='
    for rank in 0 1 2; do
        has "^PALS_RANKID=$rank$" "theirs.$rank.env"
        comm -23 "theirs.$rank.env" "ours.$rank.env" | grep -Ev "$own" >differences || true
        is <differences
        grep -Ec "$own" "ours.$rank.env" | is 5
    done
    grep -h -e PORT -e SECRET -e APID ours.?.env | sort -u >common
    wc -l <common | is 3
    has '^PMI_CONTROL_PORT=[0-9]+,[0-9]+$' common
    has '^PMI_SHARED_SECRET=[0-9]+$' common
}
check

claim "a port that is taken on one node is passed over on all"
body() {
    # A step has 16 candidates from a multiple of 16 on. This takes the first of each set.
    on n2 python3 -c '
import socket, time
taken = [socket.create_server(("", port)) for port in range(20000, 32768, 16)]
print("ready", flush=True)
time.sleep(600)' >holder &
    eventually has ready holder
    pxrun --mpi=cray_shasta -N2 -n2 -w 'n[1-2]' printenv PMI_CONTROL_PORT | uniq >ports
    IFS=, read -r first second <ports
    echo $((first % 16)) $((second % 16)) "$(wc -l <ports)" | is "1 2 1"
}
check

finish
