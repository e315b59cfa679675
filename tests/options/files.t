#!/bin/bash
# The files that users write: pxrun.conf and host files.
. "$(dirname "$0")/../tap.sh"
needs jq lstopo-no-graphics
lstopo-no-graphics -i 'package:2 [numa] core:4 pu:1' node.xml
printf '{"nodes": [%s]}' "$(printf '{"name": "n%d", "topology": "node.xml"}\n' 1 2 3 | paste -sd,)" >job.json

# Prints NODE:CPUS for each rank of the plan, on one line.
plan() {
    pxrun --dry-run=json --allocation="$scratch/job.json" "$@" true |
        jq -r '[.tasks | sort_by(.rank)[] | "\(.node):\(.cpus)"] | join(" ")'
}

claim "the command line beats a variable, which beats the file"
body() {
    printf '%s\n' 'ntasks = 1' 'nodes = 1' 'cpus-per-task = 2' 'distribution = block:block' >conf
    export PXRUN_CONF=conf
    plan | is n1:0-1
    SRUN_CPUS_PER_TASK=3 plan | is n1:0-2
    SRUN_CPUS_PER_TASK=3 plan -c4 | is n1:0-3
}
check

claim "the user's file is found, unless PXRUN_CONF replaces it"
body() {
    mkdir .config other
    echo 'nodelist = n2' >.config/pxrun.conf
    echo 'nodelist = n3' >other/pxrun.conf
    unset PXRUN_CONF XDG_CONFIG_HOME
    export HOME=$PWD
    plan -n1 | is n2:0-7
    XDG_CONFIG_HOME=$PWD/other plan -n1 | is n3:0-7
    PXRUN_CONF='' plan -n1 | is n1:0-7
}
check

claim "a flag is on with yes or alone, and off with no or a stronger 0"
body() {
    export PXRUN_CONF=conf
    for line in overcommit 'overcommit = yes' '--overcommit = True'; do
        echo "$line" >conf
        exits 0 plan -N1 -n9
    done
    SLURM_OVERCOMMIT=0 exits 1 plan -N1 -n9
    echo 'overcommit = no' >>conf
    exits 1 plan -N1 -n9
}
check

claim "quotes keep a # in a value"
body() {
    printf '%s\n' 'export = "ALL,A=#1" # a comment' "output = 'run#1' # it's another" >conf
    PXRUN_CONF=conf pxrun --bootstrap=local -n1 printenv A
    is '#1' <'run#1'
}
check

untidy=('s/$/\r/' 's/ /\t/g' 's/ /\xc2\xa0/g' 's/^/\n  /; s/$/  \n/' '1s/^/\xef\xbb\xbf/'
    's/$/ # why = not/' '1i# title')
claim "line ends, other spaces, blank lines, a BOM and comments change nothing"
body() {
    for edit in "${untidy[@]}"; do
        printf 'nodelist = n2\ncpus_per_task = "2"' | sed "$edit" >conf
        PXRUN_CONF=conf plan -n1 -m block:block | is n2:0-1
        printf 'n3 n1\nn3' | sed "$edit" >hosts
        plan -m arbitrary -w ./hosts | sed 's/:[^ ]*//g' | is 'n3 n1 n3'
    done
}
check

claim "a mistake in pxrun.conf is a usage error that names the line"
body() {
    export PXRUN_CONF=conf
    while IFS='|' read -r line message; do
        printf '# defaults\r\n\r\n%s\r\n' "$line" >conf
        exits 2 plan
        has conf:3 stderr
        has "$message" stderr
    done <<'LINES'
cpu-per-gpu = 8|did you mean 'cpus-per-gpu'
cpus-per-gpu 8|expected 'long-option = value'
cpus-per-gpu =|needs a value
cpus-per-gpu = eight|eight
label = perhaps|expected yes or no
linger = 1m|expected a whole number
dry-run = map|only for the command line
LINES
}
check

claim "--help works whatever is wrong with pxrun.conf"
body() {
    export PXRUN_CONF=no-such-file
    exits 1 plan
    has 'cannot open no-such-file' stderr
    pxrun --help | has usage
}
check

claim "a file that is endless, or no plain text, is refused"
body() {
    PXRUN_CONF=/dev/zero exits 1 plan
    has 'longer than the limit' stderr
    exits 1 plan -F /dev/zero
    has 'longer than the limit' stderr
    echo n1 | iconv -t UTF-16 >hosts
    exits 2 plan -F hosts
    has 'not plain text' stderr
}
check

claim "-w, -F and -x read host files"
body() {
    echo 'n[1,3]' >hosts
    plan -w ./hosts | is 'n1:0-7 n3:0-7'
    plan -F hosts | is 'n1:0-7 n3:0-7'
    plan -x ./hosts | is n2:0-7
    echo '# none' >hosts
    exits 2 plan -F hosts
    has 'names no host' stderr
}
check

claim "SLURM_HOSTFILE names the host of each rank"
body() {
    printf '%s\n' n2 'n1*2' n2 >hosts
    SLURM_HOSTFILE=hosts plan | sed 's/:[^ ]*//g' | is 'n2 n1 n1 n2'
}
check

claim "a pxrun.conf of release 0.1.0 opens whole"
body() {
    PXRUN_CONF=$source_dir/tests/options/pxrun-0.1.0.conf exits 2 pxrun
    has 'no program to run' stderr
}
check

finish
