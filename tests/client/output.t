#!/bin/bash
# Output that cannot be written, or that nobody reads.
. "$(dirname "$0")/../lib.sh"
needs python3
in_cluster -N 1 --cpus 8
in_job -N1 -n1 --exclusive

# A task that prints without end, and takes a moment to save when it is told to end.
flood() {
    trap 'seq 100000; touch saved; exit 0' TERM
    echo $$ >task
    yes &
    wait
}
write_script "$scratch/flood" flood

claim "a full disk fails the step and is named, but the tasks run to their end"
body() {
    mkdir small
    mount -t tmpfs -o size=64k small small
    trap 'umount small' EXIT
    exits 1 pxrun -o small/log sh -c 'seq 100000 && echo warning >&2 && sleep 0.2 && touch finished'
    test -e finished
    has 'cannot write to small/log: No space left' stderr
    grep -Po 'lost \K\d+' stderr | paste -sd+ | is "$(($(seq 100000 | wc -c) - 65536 + 8))"
}
check

claim "the other stream is still written, and the tasks' own status stands"
body() {
    exits 3 pxrun -o /dev/full -e errors sh -c 'echo lost; sleep 0.1; echo kept >&2; exit 3'
    is kept <errors
    has 'lost 5 bytes meant for /dev/full' stderr
}
check

claim "a limit on the file's size is a full disk too"
body() {
    exits 1 prlimit --fsize=1000 pxrun --propagate=NONE -o log seq 1000
    has 'File too large' stderr
}
check

claim "input that cannot be read fails the step"
body() {
    exits 1 pxrun cat <.
    has 'cannot read the input.*Is a directory' stderr
    exits 1 pxrun -i . touch ran
    not test -e ran
}
check

# Each takes 2 s of doing nothing, so they run side by side.
claim "SIGTERM gets past a stalled reader of any kind: the tasks save, and the loss is reported"
body() {
    try_reader() {
        mkdir "$1"
        cd "$1"
        python3 "$source_dir/tests/client/stalled_reader.py" "$1" \
            pxrun -Q --overlap --kill-wait=3 "$scratch/flood" 2>stderr &
        eventually test -s task
        eventually are_stalled 5 yes
        touch stalled
        eventually ls ../{pipe,socket,terminal,foreign-pipe,fifo}/stalled
        kill "$(<pid)"
        ends 143 $!
        test -e saved
        has 'the reader of .* has taken nothing' stderr
        has 'lost [0-9]+ bytes' stderr
    }
    mkfifo named
    exec 3<>named
    local tries=()
    for kind in pipe socket terminal foreign-pipe; do
        try_reader $kind &
        tries+=($!)
    done
    SLURM_STDOUTMODE=$PWD/named try_reader fifo &
    ends 0 $! "${tries[@]}"
}
check

claim "a reader that comes late after SIGTERM gets all, with what the task printed as it saved"
body() {
    mkfifo pipe
    pxrun --kill-wait=600 bash -c 'trap "seq 1000000; touch saved; exit 0" TERM
        seq 200000; touch ready; while :; do sleep 0.02 & wait; done' >pipe &
    exec 3<pipe
    eventually test -e ready
    kill $!
    eventually test -e saved
    wc -l <&3 | is 1200000
    ends 143 $!
}
check

claim "a reader that dies after SIGTERM does not cut the saving short"
body() {
    mkfifo pipe
    pxrun --kill-wait=600 bash -c 'trap "touch told; until [ -e go ]; do sleep 0.02; done
        echo saving; sleep 0.3; touch saved; exit 0" TERM
        touch ready; while :; do sleep 0.02 & wait; done' >pipe 2>stderr &
    exec 3<pipe
    eventually test -e ready
    kill $!
    eventually test -e told
    exec 3<&-
    touch go
    ends 143 $!
    test -e saved
    has 'lost 7 bytes' stderr
}
check

claim "the wait for a FIFO's reader has a note, and ends with a reader or a signal"
body() {
    mkfifo first second
    pxrun --overlap -o first echo hello 2>first.err &
    local patient=$!
    pxrun --overlap -o second touch ran 2>second.err &
    eventually has 'waiting for a reader to open the FIFO second' second.err
    kill $!
    ends 143 $!
    is hello <first
    ends 0 $patient
    not test -e ran
}
check

claim "input from a FIFO waits for its writer"
body() {
    mkfifo pipe
    pxrun -i pipe sh -c 'touch ready; cat' >out &
    eventually test -e ready
    echo late >pipe
    ends 0 $!
    is late <out
}
check

claim "the lines of two steps stay whole in one pipe"
body() {
    for letter in a b; do
        pxrun -Q --overlap -n1 sh -c 'yes $0$0$0$0$0$0 | head -n 1000000' $letter &
    done | uniq | sort -u | is aaaaaa bbbbbb
}
check

claim "a signal ends a prolog that hangs, and no task starts"
body() {
    hang() {
        echo $$ >prolog.pid
        exec sleep 1000
    }
    write_script prolog hang
    pxrun --prolog=./prolog touch ran &
    eventually test -s prolog.pid
    kill $!
    ends 143 $!
    eventually is_gone "$(<prolog.pid)"
    not test -e ran
}
check

finish
