#!/bin/bash
# Lists on several nodes of a job.
. "$(dirname "$0")/lib.sh"
needs mpicc.openmpi
in_cluster -N 3 --cpus 2 --gpus 2 --ssh
in_job -N3 --ntasks-per-node=2 --exclusive --gpus-per-node=2 --time=30 --no-kill
build hello hello.c mpicc.openmpi

# meet COUNT: waits until so many of it have started.
meet() {
    touch "met.$$"
    until (($(find . -name 'met.*' | wc -l) >= $1)); do sleep 0.02; done
    echo "$(hostname):${CUDA_VISIBLE_DEVICES-}"
}
write_script "$scratch/meet" meet

claim "as many lines run as fit, one task each, and each has its own GPU"
body() {
    seq 6 | pxrun -Q --each=- --gpus-per-task=1 ../meet 6 | sort | xargs | is 'n1:0 n1:1 n2:0 n2:1 n3:0 n3:1'
}
check

claim "-w names the nodes that lines are spread over, in a job and over ssh"
body() {
    seq 4 >list
    pxrun -Q --each=list -w n2,n3 ../meet 4 | cut -d: -f1 | sort | is n2 n2 n3 n3
    rm met.*
    (
        unset "${!SLURM_@}"
        pxrun -Q --each=list --bootstrap=ssh --linger=0 -w n1,n3 ../meet 4 | cut -d: -f1 | sort | is n1 n1 n3 n3
    )
}
check

claim "--max-running caps them"
body() {
    seq 12 | pxrun -Q --each=- --max-running=2 --log=log sh -c 'sleep 0.05'
    jq -s '[foreach (.[] | select(.line)) as $r (0; . + if $r.end then -1 else 1 end)] | max' log | is 2
}
check

claim "lines have sizes of their own and MPI, and wait is a barrier"
body() {
    list 'sleep 0.2; echo first >order' wait '-N2 -n4 -- cat order >/dev/null && ../hello'
    pxrun -Q --each=list | cut -d, -f1 | sort | diff - <(seq -f 'rank %g of 4' 0 3)
}
check

claim "neither a wide line nor another command waits for an endless list to end"
body() {
    { seq -f 'sleep 0.0%g' 9 && echo '-n6 -- touch wide' && exec yes 'sleep 0.03'; } |
        pxrun -Q --each=- 2>err &
    eventually test -e wide
    pxrun -Q -N3 -n6 true
    kill $!
    eventually has 'left to run' err
}
check

claim "a retry goes to another node"
body() {
    list 'hostname >>tried; false'
    exits 1 pxrun --each=list --retries=3
    uniq tried | wc -l | is 4
}
check

claim "-t counts from a line's start, and no line starts that would outlast the job"
body() {
    sleep 1 # the job is at least that old
    list '-t 0:01 -n6 -- sleep 60' '-t 0:01 -n6 -- true' '-t 29:59 -- touch ran' '-t 5 -- echo short' wait 'touch ran'
    exits 75 pxrun --each=list --log=log
    ends_in log '"\(.line) \(.state)"' | sort | is '1 timeout' '2 ok' '4 ok'
    has "list:3: its time limit would pass the job's end" stderr
    [[ ! -e ran ]]
}
check

claim "a line that no such job could run is told from one that only comes too late"
body() {
    list '-t 29:59 -- touch ran' '-t 30 -- touch ran' '-t 60 -- touch ran'
    sleep 1 # the job is at least that old
    exits 1 pxrun --each=list
    has 'status is 1 and not 75' stderr
    grep -o "list:.: its time limit [a-z]* [a-z]*" stderr |
        is 'list:1: its time limit would pass' list:{2,3}': its time limit is not'
    [[ ! -e ran ]]
}
check

claim "a list that resumes a killed one starts no line beside its old copy"
body() {
    echo 'exec 3>lock; flock -n 3 || exit 1; [ -e again ] || { touch up; sleep 600; }' >list
    pxrun --each=list --log=log &
    eventually test -e up
    touch again
    kill -KILL $!
    ends 137 $!
    pxrun --each=list --log=log --resume
}
check

claim "a lost node costs no try"
body() {
    seq 6 >list
    pxrun --each=list --log=log sh -c 'touch up.$0; until [ -e go ]; do sleep 0.02; done; echo $0' >out 2>err &
    eventually test -e up.1 -a -e up.2 -a -e up.3 -a -e up.4 -a -e up.5 -a -e up.6
    kill -KILL "$(agent_pid n3)"
    eventually has 'it will run again' err
    touch go
    ends 0 $!
    sort out | diff - list
    ends_in log 'select(.state == "lost") | .nodes' | is n3 n3
}
check

claim "nor does one on which only the line's inner step runs"
body() {
    drive() {
        ((SLURM_PROCID == 0)) || exit 0
        pxrun -N3 -n3 sh -c '[ -e go ] || { sleep 0.3; touch up.$SLURM_PROCID; exec sleep 600; }'
    }
    write_script driver drive
    echo '-N3 -n3 -- ./driver' | pxrun --each=- --log=log 2>err &
    eventually test -e up.0 -a -e up.1 -a -e up.2
    touch go
    kill -KILL "$(agent_pid n3)"
    ends 0 $!
    ends_in log .state | is lost ok
}
check

finish
