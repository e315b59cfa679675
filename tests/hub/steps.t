#!/bin/bash
# Steps side by side: the ledger, the queue, and tasks that call pxrun.
. "$(dirname "$0")/../lib.sh"
needs jq
in_cluster -N 2 --cpus 4 --gpus 2
in_job -N2 --exclusive --gpus=4

export place='echo $SLURMD_NODENAME gpu=$CUDA_VISIBLE_DEVICES $SLURM_CPU_BIND_LIST'

claim "four one-GPU steps run at once, each with its own GPU and CPU"
body() {
    for _ in 1 2 3 4; do
        pxrun -n1 -c1 --gpus-per-task=1 sh -c "$place; $hold" go >>out &
        clients+=($!)
    done
    eventually has_lines 8 out
    touch go
    ends 0 "${clients[@]}"
    grep -v ready out | cut -d' ' -f1,2 | sort | is "n1 gpu="{0,1} "n2 gpu="{0,1}
    grep -v ready out | cut -d' ' -f1,3 | sort -u | wc -l | is 4
}
check

claim "a step that must wait says why, once, and starts when it can"
body() {
    pxrun sh -c "$hold" go >first &
    clients+=($!)
    eventually has_lines 2 first
    pxrun -n1 -c1 echo second >out 2>note &
    clients+=($!)
    eventually steps_are waiting 1
    pxrun --steps >table
    has '^[0-9]+ +running .* 2 +8 .* n\[1-2\] +sh -c' table
    grep -EA1 '^[0-9]+ +waiting .*echo second' table | has '^ +waiting for 1 core'
    pxrun -n1 --overlap true
    touch go
    ends 0 "${clients[@]}"
    is second <out
    has '^pxrun: step [0-9]+ is waiting for 1 core' note
    wc -l <note | is 1
}
check

claim "--immediate gives up, --overlap goes ahead, and --exact leaves room"
body() {
    pxrun -N2 -n6 --exact sh -c "$hold" go >first &
    eventually has_lines 6 first
    pxrun -n2 --exclusive --immediate true
    exits 1 pxrun -n3 --exact --immediate touch started
    has 'cannot start now .--immediate' stderr
    SLURM_EXIT_IMMEDIATE=75 exits 75 pxrun -n3 --exact --immediate=1 touch started
    not test -e started
    pxrun -n8 --overlap --immediate true
    touch go
    ends 0 $!
}
check

claim "no CPU or GPU is given out twice"
body() {
    # Making a folder fails if another task holds it.
    lock_resources() {
        local masks locks=() cpu
        IFS=, read -ra masks <<<"$SLURM_CPU_BIND_LIST"
        for cpu in 0 1 2 3; do
            ((masks[SLURM_LOCALID] >> cpu & 1)) && locks+=("$SLURMD_NODENAME.cpu$cpu")
        done
        [[ $1 == gpu ]] && locks+=("$SLURMD_NODENAME.gpu$CUDA_VISIBLE_DEVICES")
        mkdir "${locks[@]}" && sleep 0.03 && rmdir "${locks[@]}" && echo alone
    }
    write_script locker lock_resources
    for i in {1..20}; do
        pxrun -Q -n1 -c1 --gpus-per-task=1 ./locker gpu &
        clients+=($!)
        pxrun -Q -n2 -c$((i % 3 + 1)) ./locker cpu &
        clients+=($!)
    done >out
    ends 0 "${clients[@]}"
    uniq -c out | has '^ *60 alone$'
}
check

claim "small steps pass a large one, but do not starve it"
body() {
    pxrun -n1 -c1 sh -c "$hold" go >first &
    clients+=($!)
    eventually has ready first
    pxrun -Q -n8 -c1 sh -c 'echo large >>order' &
    clients+=($!)
    eventually steps_are waiting 1
    passed=0
    while pxrun -Q -n1 -c1 --immediate true 2>/dev/null; do ((++passed < 50)); done
    ((passed > 0))
    pxrun -Q -n1 -c1 sh -c 'echo small >>order' &
    clients+=($!)
    eventually steps_are waiting 2
    touch go
    ends 0 "${clients[@]}"
    head -n1 order | is large
    has small order
}
check

claim "neither another stuck step nor a driver under --overlap lets them starve it"
body() {
    pxrun -N1 -n1 -wn2 sh -c "$hold" end >long &
    clients+=($!)
    pxrun -N1 -n1 -wn1 -c1 sh -c "$hold" go >short &
    clients+=($!)
    eventually has ready long
    eventually has ready short
    pxrun -Q -N1 -n1 -wn2 true &
    clients+=($!)
    eventually steps_are waiting 1
    pxrun -Q -N1 -n1 -wn1 true &
    clients+=($!)
    eventually steps_are waiting 2
    for i in {1..9}; do pxrun -n1 -wn1 -N1 --overlap true; done # these take nothing from it
    pxrun -N1 -n1 --overlap sh -c 'for i in $(seq 20); do pxrun -Q -N1 -n1 -wn1 -c1 -I echo; done' \
        2>refusals >passed || true
    wc -l <passed | is 8
    has 'has waited longer' refusals
    touch go end
    ends 0 "${clients[@]}"
}
check

claim "a waiting step leaves the queue when its client dies, or is cancelled"
body() {
    pxrun sh -c "$hold" go >first &
    running=$!
    eventually has_lines 2 first
    pxrun -Q touch started &
    eventually steps_are waiting 1
    kill -KILL $!
    eventually steps_are waiting 0
    pxrun -Q touch started &
    eventually steps_are waiting 1
    pxrun --cancel="$(pxrun --steps=json | jq '.steps[1].step')"
    ends 143 $!
    pxrun --cancel="$(pxrun --steps=json | jq '.steps[0].step')"
    ends 143 "$running"
    not test -e started
    exits 1 pxrun --cancel=17
}
check

claim "300 clients wait at once, and all are served"
body() {
    pxrun sh -c "$hold" go >first &
    clients+=($!)
    eventually has_lines 2 first
    for i in {1..300}; do
        pxrun -Q -n1 -c1 echo "$i" &
        clients+=($!)
    done >>out
    eventually steps_are waiting 300
    touch go
    ends 0 "${clients[@]}"
    sort -n out | diff - <(seq 300)
}
check

claim "a task on any node may call pxrun, with the job's defaults and its step's CPUs"
body() {
    pxrun -N1 -n1 -wn2 -c4 pxrun -n8 -l printenv SLURM_NTASKS | wc -l | is 8
    pxrun -N1 -n1 -wn2 -c4 pxrun sh -c 'echo $SLURMD_NODENAME ${SLURM_CPUS_PER_TASK-unset}' | sort |
        is "n1 unset" "n2 unset"
    echo deep | pxrun -n1 pxrun -n1 -wn2 pxrun -n1 cat | is deep
}
check

claim "of two inner steps that wait for each other's outer ones, one is refused"
body() {
    for node in n1 n2; do
        pxrun -N1 -n1 -w$node sh -c "$hold; pxrun -Q true; echo \$?" go >>out 2>>errors &
        clients+=($!)
    done
    eventually has_lines 2 out
    touch go
    ends 0 "${clients[@]}"
    sort out | is 0 1 ready ready
    has 'can never start' errors
}
check

claim "but not while a part of an outer step may still end by itself"
body() {
    call_to() {
        until [[ -e call ]]; do sleep 0.02; done
        pxrun -Q -N1 -n1 -c4 -w"$1" true
    }
    write_script call-to call_to
    pxrun -N1 -n1 -wn1 -c2 ./call-to n2 &
    first=$!
    pxrun -N2 -n2 -c2 sh -c "[ \$SLURMD_NODENAME = n2 ] || exec ./call-to n1; $hold" go >second &
    eventually steps_are running 2
    touch call
    eventually steps_are waiting 2
    touch go
    ends 0 "$first"
    ends 0 $!
}
check

claim "an inner step dies with the outer one"
body() {
    pxrun -n1 -wn1 -N1 sh -c 'pxrun -n1 -N1 -wn2 sh -c "echo \$\$; exec sleep 600" >inner 2>&1 &
        until [ -s inner ]; do sleep 0.02; done'
    eventually is_gone "$(cat inner)"
    eventually steps_are running 0
}
check

claim "one step's blocked reader stalls no other step"
body() {
    mkfifo blocked
    exec 5<>blocked
    pxrun -N2 -n2 -c1 yes >blocked &
    eventually steps_are running 1
    pxrun -N2 -n2 -c1 head -c 20M /dev/zero | wc -c | is $((40 << 20))
    kill -KILL $!
    eventually steps_are running 0
}
check

claim "once its tasks are dead, it holds no CPUs either"
body() {
    mkfifo blocked
    exec 5<>blocked
    pxrun -N2 -n2 yes >blocked &
    eventually steps_are running 1
    eventually are_stalled 2 yes
    pxrun --cancel="$SLURM_JOB_ID.$(pxrun --steps=json | jq '.steps[0].step')"
    pxrun -Q hostname | sort | is n1 n2
    kill -KILL $!
    eventually steps_are running 0
}
check

claim "agents of --bootstrap=local never stand in for the job's, nor those for them"
body() {
    pxrun --bootstrap=local -n1 hostname | is login
    pxrun hostname | sort | is n1 n2
    pxrun -N1 -n1 -c1 sh -c "$hold" go >out &
    eventually has ready out
    exits 1 pxrun --bootstrap=local -n1 hostname
    has 'other steps of the job run without --bootstrap=local' stderr
    touch go
    ends 0 $!
}
check

finish
