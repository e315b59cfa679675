#!/bin/bash
# What a second user of the test cluster can get from a job: nothing.
. "$(dirname "$0")/lib.sh"
needs cc pkg-config nft ss setpriv /usr/bin/python3
in_cluster -N 2 --cpus 2
in_job -N2 --exclusive
build_pmix_cases
cp "$programs/stranger.py" "$scratch"

export PXRUN_PORT_RANGE=7700-7700
as_other=(setpriv --reuid=4242 --regid=4242 --clear-groups)
stranger=("${as_other[@]}" /usr/bin/python3 "$scratch/stranger.py")
hub_name=@pxrun/0/$SLURM_CLUSTER_NAME/$SLURM_JOB_ID

# Keeps the hub from dialling n1, so that its agent's port stays open.
hold_back_n1() {
    pxrun --stop
    on n1 nft "add table ip slow; add chain ip slow in { type filter hook input priority 0; };
        add rule ip slow in ip saddr 10.77.0.1 tcp dport 7700 drop"
    trap 'on n1 nft flush ruleset' EXIT
    pxrun hostname >hosts &
    eventually listener_of ':7700 ' n1
}

claim "the hub's and the agents' sockets close on another user without a word"
body() {
    pxrun true
    "${stranger[@]}" probe "$hub_name" | is "closed after 0 bytes"{,}
    on n1 "${stranger[@]}" probe "$hub_name/agent" | is "closed after 0 bytes"{,}
    "${stranger[@]}" crowd "$hub_name" >crowd &
    eventually has crowded crowd
    pxrun hostname | sort | is n1 n2
}
check

claim "an agent's port answers no garbage, no crowd keeps its parent out, and then it closes"
body() {
    hold_back_n1
    client=$!
    on n2 "${stranger[@]}" probe n1:7700 | is "closed after 0 bytes"{,}
    on n2 "${stranger[@]}" crowd n1:7700 >crowd &
    eventually has crowded crowd
    on n1 nft flush ruleset
    ends 0 "$client"
    sort hosts | is n1 n2
    not listener_of ':7700 ' n1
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
    not grep -qa -e very-private-name -e SLURM recording
    rm very-private-name
    chmod 644 recording
    hold_back_n1
    on n2 "${stranger[@]}" probe n1:7700 recording | is "closed after 0 bytes"
    on n1 nft flush ruleset
    ends 0 $!
    not test -e very-private-name
}
check

claim "the PMIx ports admit no other user, even one who knows every name"
body() {
    pxrun -N1 -wn1 -n2 sh -c 'echo $PPID >server; env | grep ^PMIX_ >variables.$PMIX_RANK; exec ../pmix stall' >out &
    client=$!
    eventually has_lines 2 out
    mapfile -t variables <variables.1
    # In a user namespace it can even claim the owner's uid, which is all that libpmix checks.
    for disguise in env "unshare --user --map-root-user"; do
        not on n1 "${as_other[@]}" $disguise env "${variables[@]}" ../pmix describe
    done
    mapfile -t ports < <(on n1 ss -Hltnp | grep "pid=$(cat server)," | awk '{ print $4 }')
    ((${#ports[@]} == 2))
    for port in "${ports[@]}"; do
        on n1 "${stranger[@]}" probe "$port" | is "closed after 0 bytes"{,}
        on n1 "${stranger[@]}" crowd "$port" >>crowd &
    done
    eventually has_lines 2 crowd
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
    for i in 1 2 3 4; do pxrun -Q -n1 -c1 printenv SLURM_STEP_ID & clients+=($!); done >ids
    wait "${clients[@]}"
    pxrun -N1 -wn1 pxrun -n1 printenv SLURM_STEP_ID >>ids
    on n1 pxrun -n1 printenv SLURM_STEP_ID >>ids
    kill "$squatter"
    pxrun -n1 printenv SLURM_STEP_ID >>ids
    cut -c1-4 ids | uniq -c | has '^ *7 '
    is squatting{,} <squatters
}
check

claim "the secret is in no argument, variable or file"
body() {
    pxrun --stop
    mkdir bin
    printf '#!/bin/bash\n(($# == 1)) && exec %q "$@"\nexec %q "$@" < <(tee %q)\n' \
        "$(command -v srun)"{,} "$PWD/briefing" >bin/srun
    chmod +x bin/srun
    PATH=$PWD/bin:$PATH pxrun sh -c "$hold" go >out &
    eventually has_lines 2 out
    secret=$(grep -Eo '[0-9a-f]{64}' briefing)
    rm briefing
    for file in /proc/[0-9]*/{cmdline,environ}; do cat "$file" 2>/dev/null || true; done >visible
    has pxrund <(tr '\0' '\n' <visible)
    not grep -qa -f <(echo "$secret") visible
    for node in n1 n2; do
        not on "$node" grep -rqa -D skip -f - /dev/shm "$RIG"/{spool,log} "$PWD" <<<"$secret"
        on "$node" find /dev/shm -mindepth 1 -maxdepth 1 -printf '%m\n' | is 700
    done
    touch go
    ends 0 $!
}
check

finish
