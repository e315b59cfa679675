#!/bin/bash
# The records of steps: what they hold, where they go, and how they are read.
. "$(dirname "$0")/../lib.sh"
needs jq perl
in_cluster -N 2 --cpus 4 --conf KillWait=1

# batch SCRIPT [OPTION...]: runs a job to its end, and prints its number.
batch() {
    sbatch --parsable --wait -N2 --exclusive -o "$PWD/job.out" "${@:2}" --wrap "$1"
}

# recorded FILTER OPTION...
recorded() {
    pxrun --steps=all,json "${@:2}" | jq -r ".steps[] | $1"
}

work() {
    grow='$x = "x" x 5e7 if $ENV{SLURM_PROCID} == 2; 1 while (times)[0] < 0.3'
    pxrun -J good -n3 perl -e "$grow"
    pxrun -J via-srun --backend=srun -n3 perl -e "$grow"
    pxrun -J bad -n2 sh -c 'exit $((7 * SLURM_PROCID))'
    pxrun -J late -n1 -t 0:01 --kill-wait=0 sh -c "perl -e '\$x = q(x) x 5e7; 1 while 1'; exit"
    pxrun -J dropped -n1 sh -c 'pxrun --cancel=dropped; sleep 99'
    pxrun --steps=all,json >during
    pxrun --stop
}

claim "a job's records tell how each step ended and what it used, during the job and after"
body() {
    write_script work work
    job=$(batch ./work)
    outcomes=("good ok 0 agents" "via-srun ok 0 srun" "bad failed 7 agents" "late timeout 143 agents"
        "dropped cancelled 143 agents")
    filter='"\(.name) \(.state) \(.status) \(.backend)"'
    jq -r ".steps[] | $filter" during | is "${outcomes[@]}"
    recorded "$filter" --jobid="$job" | is "${outcomes[@]}"
    recorded 'select(.state == "ok") | .max_rss_rank, .max_rss_mib > 50 and .cpu_seconds > 0.85' \
        --jobid="$job" | is 2 true 2 true
    recorded 'select(.name == "late") | .max_rss_mib > 50' --jobid="$job" | is true
    recorded 'select(.name == "bad") | .failure' --jobid="$job" | has 'rank 1 on n2 exited with status 7'
    pxrun --jobid="$job" --steps=all | tee table |
        has '^[0-9]+ +ok +[0-9:]{8} +[0-9]+s +0:00:[0-9]{2} +3 +8 +[0-9]+% +0 +([0-9]+M|-) +n\[1-2\] +good$'
    grep -A1 ' bad$' table | has '^ +.*rank 1 on n2 exited with status 7'
    has '^[0-9]+ +failed 7 ' table
    lacks '.{101}' table
    pxrun --jobid="$job" --steps=json | jq '.steps | length' | is 0
    stat -c %a "$XDG_STATE_HOME"/pxrun/job."$job".*.jsonl | is 600
}
check

claim "a step that was refused, or cancelled while it waited, has a record too, with its wait"
body() {
    unlucky() {
        pxrun -J refused -N3 true
        pxrun -J logged --log=log -N3 true
        pxrun -J first sh -c "$hold" go >out &
        until [[ -s out ]]; do sleep 0.02; done
        for name in dropped late; do
            pxrun -J "$name" true 2>"$name.err" &
            until [[ -s $name.err ]]; do sleep 0.02; done
        done
        sleep 1
        pxrun --cancel=dropped
        touch go
        wait
    }
    write_script unlucky unlucky
    job=$(batch ./unlucky)
    recorded '"\(.name) \(.state) \(.backend)"' --jobid="$job" |
        is "refused failed null" "first ok agents" "dropped cancelled null" "late ok agents"
    recorded 'select(.name == ("dropped", "late")) | .wait_seconds >= 1' --jobid="$job" | is true true
    recorded 'select(.name == "refused") | .failure' --jobid="$job" | has 'nodes'
    recorded '.name + " " + .state' --log=log | is "logged failed"
    XDG_STATE_HOME=/proc/none exits 0 pxrun --steps=all --jobid="$job"
    has 'none can be written to /proc/none/pxrun' stderr
}
check

claim "Slurm's DerivedExitCode shows a failed step, and the job's state is its script's"
body() {
    job=$(batch 'pxrun sh -c "exit 7"; pxrun true')
    is_known() {
        scontrol -d show job "$job" | grep -Eo '(JobState|DerivedExitCode| ExitCode)=\S+' |
            is JobState=COMPLETED " ExitCode=0:0" DerivedExitCode=7:0
    }
    eventually is_known
}
check

claim "a step that the job's end cuts short is recorded as interrupted"
body() {
    job=$(sbatch --parsable -N2 -o job.out --wrap "pxrun -J cut sh -c 'touch up; sleep 99'")
    eventually test -e up
    recorded '.name + " " + .state' --jobid="$job" | is "cut running"
    scancel "$job"
    is_interrupted() { recorded .state --jobid="$job" | is interrupted; }
    eventually is_interrupted
}
check

claim "so is one that outlasts KillWait, and what it had used is kept"
body() {
    stubborn='$SIG{TERM} = q(IGNORE); $x = q(x) x 5e7; sleep 99'
    job=$(sbatch --parsable -N2 -o job.out --wrap "trap '' TERM; pxrun perl -e '$stubborn'")
    has_peak() { recorded '.max_node_mib > 45' --jobid="$job" | is true; }
    eventually has_peak
    scancel "$job"
    is_interrupted() { recorded .state --jobid="$job" | is interrupted; }
    eventually is_interrupted
    has_peak
}
check

claim "--log names another file or none, and records older than 90 days go"
body() {
    export XDG_STATE_HOME=$PWD/state
    mkdir -p state/pxrun
    touch -d '91 days ago' state/pxrun/job.9001.old.jsonl state/pxrun/notes
    touch -d '89 days ago' state/pxrun/job.9002.old.jsonl
    job=$(batch 'pxrun -J a --log=run-%j.jsonl true; pxrun -J b --log=none true; pxrun -J c true')
    recorded .name --log="run-$job.jsonl" | is a
    recorded .name --jobid="$job" | is c
    not test -e state/pxrun/job.9001.old.jsonl
    test -e state/pxrun/job.9002.old.jsonl -a -e state/pxrun/notes
}
check

claim "a default file that cannot be written, or blocks, neither delays nor fails a step"
body() {
    blocked() {
        XDG_STATE_HOME=/proc/none pxrun true || exit
        pxrun --stop
        mkdir -p pxrun
        mkfifo "pxrun/job.$SLURM_JOB_ID.$SLURM_CLUSTER_NAME.jsonl"
        for _ in {1..12}; do
            XDG_STATE_HOME=$PWD pxrun -n1 true "$(printf '%030000d' 0)" || exit
        done
    }
    write_script blocked blocked
    batch ./blocked
    is <job.out
}
check

version_1=$source_dir/tests/records/records-1.jsonl

claim "records of the first format are read whole, however the file was saved or torn"
body() {
    sed 's/$/\r/; G' "$version_1" | head -c -3 >crlf
    { cat "$version_1" && head -c 90 "$version_1"; } >torn
    for log in "$version_1" crlf torn; do
        recorded '"\(.step) \(.name) \(.state) \(.status) \(.max_rss_mib) \(.max_rss_rank)"' --log="$log" |
            is "1 mesh ok 0 812 3" "2 solve failed 139 20480 17" "3 plot interrupted null null null"
    done
    pxrun --steps=all --log="$version_1" | has '^2 +failed 139 .* 1:00:05 +64 +64 +97% .* solve$'
}
check

claim "a log that is not pxrun's, or is of a later format, is refused and left as it is"
body() {
    export PXRUN_BOOTSTRAP=local
    echo '{"results": [1, 2]}' >foreign
    sed 's/"pxrun":1/"pxrun":2/' "$version_1" >later
    cp "$BASH" binary
    sums=$(cksum foreign later binary)
    for log in foreign:"no record of pxrun's" later:"format 2.*later" binary:"no record of pxrun's"; do
        exits 1 pxrun --steps=all --log="${log%%:*}"
        has "${log%%:*}:1 .*${log#*:}" stderr
        is <stdout
        exits 1 pxrun --log="${log%%:*}" -n1 touch started
        has "${log#*:}" stderr
    done
    not test -e started
    cksum foreign later binary | is "$sums"
}
check

claim "names and commands stay text, whatever bytes they hold"
body() {
    PXRUN_BOOTSTRAP=local pxrun --log=log -n1 -J $'%s\e[2J"\n' true $'\xff\n}\\' é
    recorded '.name, .command[1,2] | @json' --log=log | is '"%s\u001b[2J\"\n"' '"?\n}\\"' '"é"'
    pxrun --steps=all --log=log >table
    wc -l <table | is 2
    lacks $'\e' table
}
check

finish
