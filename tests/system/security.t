#!/bin/bash
# What a second user of the test cluster can get from a job: nothing.
. "$(dirname "$0")/../agent/lib.sh"
needs cc pkg-config nft ss setpriv /usr/bin/python3
in_cluster -N 2 --cpus 2
in_job -N2 --exclusive
build_pmix_cases
build_fences
cp "$programs/stranger.py" "$scratch"

export PXRUN_PORT_RANGE=7700-7700
as_other=(setpriv --reuid=4242 --regid=4242 --clear-groups)
stranger=("${as_other[@]}" /usr/bin/python3 "$scratch/stranger.py")
hub_name=@pxrun/0/$SLURM_CLUSTER_NAME/$SLURM_JOB_ID

# pass_one_line SRUN ARGUMENT...: the agents get their briefing, but no request to call back.
pass_one_line() {
    (($# > 2)) || exec "$@"
    exec "$@" < <(sed -un 1p)
}
write_script deaf/srun pass_one_line "$(command -v srun)"

# Leaves the agent on n1 without a parent, and the hub listening for it.
hold_back_n1() {
    pxrun --stop
    on n1 nft "add table ip slow; add chain ip slow in { type filter hook input priority 0; };
        add rule ip slow in ip saddr 10.77.0.1 tcp dport 7700 drop"
    trap 'on n1 nft flush ruleset' EXIT
    PATH=$scratch/deaf:$PATH pxrun hostname >hosts &
    eventually listener_of ':7700 ' n1
}

hub_port() {
    ss -Hltnp | grep "pid=$(hub_pid)," | grep -Po ':\K\d+(?= )'
}

claim "the hub's and the agents' sockets close on another user without a word"
body() {
    pxrun true
    # Sending nothing shows that the cause is the user, and not the garbage: the owner may stay.
    exits 124 timeout 1 /usr/bin/python3 ../stranger.py probe "$hub_name" /dev/null
    exits 124 on n1 timeout 1 /usr/bin/python3 ../stranger.py probe "$hub_name/agent" /dev/null
    "${stranger[@]}" probe "$hub_name" /dev/null | is "closed after 0 bytes"
    on n1 "${stranger[@]}" probe "$hub_name/agent" /dev/null | is "closed after 0 bytes"
    "${stranger[@]}" probe "$hub_name" | is "closed after 0 bytes"{,}
    on n1 "${stranger[@]}" probe "$hub_name/agent" | is "closed after 0 bytes"{,}
    "${stranger[@]}" crowd "$hub_name" >crowds &
    eventually has crowded crowds
    pxrun hostname | sort | is n1 n2
}
check

claim "the TCP ports answer no garbage, no crowd keeps a parent out, and the hub's closes again"
body() {
    hold_back_n1
    client=$!
    eventually hub_port
    on n2 "${stranger[@]}" probe "login:$(hub_port)" | is "closed after 0 bytes"{,}
    on n2 "${stranger[@]}" probe n1:7700 | is "closed after 0 bytes"{,}
    on n2 "${stranger[@]}" crowd n1:7700 >crowds &
    eventually has crowded crowds
    on n1 nft flush ruleset
    ends 0 "$client"
    sort hosts | is n1 n2
    eventually not hub_port
}
check

claim "an agent's port stays shut to strangers while it serves fences"
body() {
    pxrun true
    on n2 "${stranger[@]}" probe n1:7700 | is "closed after 0 bytes"{,}
    on n2 "${stranger[@]}" crowd n1:7700 >crowds &
    eventually has crowded crowds
    pxrun -n4 ../fences in-a-row 20000 3
}
check

claim "a link shows nothing in the clear, and replaying it starts nothing"
body() {
    pxrun --stop
    on n1 /usr/bin/python3 ../stranger.py record n1:7700 recording >recorder &
    eventually has recording recorder
    pxrun -N1 -wn1 touch very-private-name
    kill $!
    (($(wc -c <recording) > 1000))
    exits 1 grep -qa -e very-private-name -e SLURM recording
    rm very-private-name
    chmod 644 recording
    hold_back_n1
    on n2 "${stranger[@]}" probe n1:7700 recording | is "closed after 0 bytes"
    on n1 nft flush ruleset
    ends 0 $!
    not test -e very-private-name
}
check

claim "the PMIx server admits its owner, but no other user, even one who knows every name"
body() {
    pxrun -N1 -wn1 -n1 sh -c "env | grep ^PMIX_ >variables; $hold" go >out &
    eventually has ready out
    mapfile -t variables <variables
    join=(env "${variables[@]}" ../pmix describe)
    # In a user namespace it can even claim the owner's uid, which is all that libpmix checks.
    as_root=(unshare --user --map-root-user)
    on n1 "${as_other[@]}" "${as_root[@]}" id -u | is 0

    on n1 "${join[@]}" | has '^0/1 '
    exits 1 on n1 "${as_other[@]}" "${join[@]}"
    has PMIx_Init stderr
    exits 1 on n1 "${as_other[@]}" "${as_root[@]}" "${join[@]}"
    has PMIx_Init stderr
    on n1 "${as_root[@]}" "${join[@]}" | has '^0/1 '
    touch go
    ends 0 $!
}
check

claim "the PMIx ports answer another user nothing, and its crowd delays no fence"
body() {
    pxrun -N1 -wn1 -n2 sh -c 'echo $PPID >server; exec ../pmix stall' >out &
    client=$!
    eventually has_lines 2 out
    mapfile -t ports < <(on n1 ss -Hltnp | grep "pid=$(cat server)," | awk '{ print $4 }')
    ((${#ports[@]} >= 2))
    for port in "${ports[@]}"; do
        on n1 "${stranger[@]}" probe "$port" | is "closed after 0 bytes"{,}
        on n1 "${stranger[@]}" crowd "$port" >>crowds &
    done
    eventually has_lines 2 crowds
    touch go
    ends 0 "$client"
    grep sum out | is "sum 1"{,}
}
check

claim "taking the sockets' names first gains nothing, and locks nobody out"
body() {
    pxrun --stop
    "${stranger[@]}" squat "$hub_name" >>squatters &
    squatter=$!
    on n1 "${stranger[@]}" squat "$hub_name/agent" >>squatters &
    eventually has_lines 2 squatters
    for _ in 1 2 3 4; do
        pxrun -Q -n1 -c1 printenv SLURM_STEP_ID &
        clients+=($!)
    done >ids
    ends 0 "${clients[@]}"
    pxrun -N1 -wn1 pxrun -n1 printenv SLURM_STEP_ID >>ids
    on n1 pxrun -n1 printenv SLURM_STEP_ID >>ids
    kill "$squatter"
    pxrun -n1 printenv SLURM_STEP_ID >>ids
    cut -c1-4 ids | uniq -c | has '^ *7 '
    is squatting{,} <squatters
}
check

claim "the secret is in no argument, variable, file or stream of srun's"
body() {
    pxrun --stop
    # copy_input SRUN FILE ARGUMENT...
    copy_input() {
        local srun=$1 copy=$2
        shift 2
        (($# > 1)) || exec "$srun" "$@"
        exec "$srun" "$@" < <(tee -a "$copy") > >(tee -a "$copy")
    }
    write_script bin/srun copy_input "$(command -v srun)" "$PWD/streams"
    cc -D_GNU_SOURCE -shared -fPIC -o recorder.so "$source_dir/tests/system/key_recorder.c" -ldl
    KEYS=$PWD/keys LD_PRELOAD=$PWD/recorder.so ASAN_OPTIONS=${ASAN_OPTIONS:-}:verify_asan_link_order=0 \
        PATH=$PWD/bin:$PATH pxrun true
    pxrun sh -c "$hold" go >out &
    eventually has_lines 2 out
    eventually has 'pxrund-ready n2' streams
    secret=$(grep -Ex '[0-9a-f]{64}' keys)
    files_with_secret() {
        on "$1" grep -rla -D skip -f - /dev/shm "$RIG"/{spool,log} "$PWD" <<<"$secret"
    }
    files_with_secret n1 | is "$PWD/keys"
    rm keys
    for file in /proc/[0-9]*/{cmdline,environ}; do cat "$file" 2>/dev/null || true; done >visible
    has pxrund <(tr '\0' '\n' <visible)
    exits 1 grep -qa -f <(echo "$secret") visible
    for node in n1 n2; do
        exits 1 files_with_secret "$node"
        on "$node" find /dev/shm -mindepth 1 -maxdepth 1 -printf '%m\n' | is 700
    done
    touch go
    ends 0 $!
}
check

finish
