#!/bin/bash
# A client and a hub of different protocols: --stop works, and all else is refused in words.
. "$(dirname "$0")/../lib.sh"
needs python3 ss
export PXRUN_BOOTSTRAP=local HWLOC_XMLFILE=$scratch/2x8.xml # which gives this script its own hub
cp "$source_dir/tests/placement/topologies/2x8.xml" "$scratch"

other_version() {
    python3 "$source_dir/tests/hub/other_version.py" "$@"
}

# Sets $hub to the pid of its hub, and $socket to that hub's name.
start_step() {
    pxrun --debug-dir=logs -n1 sh -c "$hold" go >out 2>stderr &
    eventually has ready out
    hub=$(printf '%s\n' logs/hub.* | awk -F. '{ print $(NF - 1) }')
    socket=$(ss -Hlxp | grep "pid=$hub," | grep -Po '@\Kpxrun/\S+')
}

for version in 2 99; do
    claim "a client of protocol $version is told why it cannot ask, and can stop the hub"
    body() {
        start_step
        other_version list "$socket" "$version" | has "protocol $version, but the job's hub .* --stop"
        not is_gone "$hub"
        other_version stop "$socket" "$version"
        ends 1 $!
        has 'ended by pxrun --stop' stderr
        eventually is_gone "$hub"
    }
    check
done

claim "a command of another installation says whose agents it uses"
body() {
    start_step
    mkdir other
    cp "$BUILD_DIR"/launcher/pxrun{,-full} other
    other/pxrun --overlap -n1 true 2>other.err
    has "this is pxrun .* in $PWD/other, but the job's hub .* --stop" other.err
    pxrun --overlap -n1 true 2>same.err
    lacks 'the job.s hub' same.err
    touch go
    ends 0 $!
}
check

finish
