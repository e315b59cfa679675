#!/bin/bash
# Under real cgroups: running out of memory, and the end of a job. See docs/testing.md.
. "$(dirname "$0")/../lib.sh"
claim_timeout=600
in_cluster -N 2 --cpus 2 --cgroups --conf KillWait=60 --conf SelectTypeParameters=CR_Core_Memory \
    --conf DefMemPerCPU=200
build checkpointer checkpointer.c cc -D_GNU_SOURCE
printf '%s\n' ConstrainRAMSpace=yes ConstrainSwapSpace=yes >>"$RIG/cgroup.conf"
scontrol reconfigure

export hog='dd if=/dev/zero of=/dev/null bs=500M count=1'

claim "a rank that runs out of memory is named with the limit, and takes no other step with it"
body() {
    steps() {
        # It sleeps: if a second process asks for memory meanwhile, the kernel may kill twice.
        mkfifo go
        pxrun -n1 -c1 --overlap sh -c 'echo ready; read -r line <go; echo survived' >bystander &
        until [[ -s bystander ]]; do sleep 0.1; done
        pxrun -n2 --overlap sh -c '[ $SLURM_PROCID = 0 ] || exec $hog' 2>direct
        echo $?
        pxrun -n1 --overlap sh -c '$hog; exit $?' 2>wrapped
        echo $?
        pxrun -n1 --overlap sh -c 'kill -KILL $$' 2>killed
        echo >go
        wait $!
        echo $?
    }
    write_script steps steps
    salloc -Q -N1 -n2 --mem=100 ./steps | is 137 137 0
    has 'rank 1 on n1 .*out of memory.* 100 MiB' direct
    has 'rank 0 on n1 .*out of memory.* 100 MiB' wrapped
    lacks 'out of memory' killed
    is ready survived <bystander
}
check

claim "it ends its own step if --oom-kill-step or its variable says so"
body() {
    steps() {
        local tasks='[ $SLURM_PROCID = 0 ] || exec $hog; sleep 30; echo survived'
        pxrun -n2 --oom-kill-step sh -c "$tasks" 2>option
        echo $?
        SLURM_OOM_KILL_STEP=1 pxrun -n2 sh -c "$tasks" 2>variable
        echo $?
        SLURM_OOM_KILL_STEP=1 pxrun -n2 --oom-kill-step=0 sh -c "$tasks"
        echo $?
    }
    write_script steps steps
    salloc -Q -N1 -n2 --mem=100 ./steps | is 137 137 survived 137
    has 'another task ran out of memory' option
    has 'another task ran out of memory' variable
}
check

claim "a step that names its memory is held to it, long before the job's limit"
body() {
    steps() {
        pxrun -n1 -c1 --mem=20 sh -c 'echo ready; until [ -e go ]; do sleep 1; done; echo survived' >bystander &
        until [[ -s bystander ]]; do sleep 0.1; done
        pxrun -n1 -c1 --mem=30 perl -e '$x = "x"; $x x= 60 << 20; sleep 300' 2>leaked
        echo $?
        touch go
        wait $!
        echo $?
    }
    write_script steps steps
    salloc -Q -N1 -n2 --mem=200 ./steps | is 1 0
    has 'may use 30 MiB here .the site confines memory' leaked
    is ready survived <bystander
}
check

claim "at the job's limit the kernel takes tasks, even if each is smaller than the agent"
body() {
    steps() {
        pxrun -n1 cat /proc/self/oom_score_adj >/dev/null
        agent_pid n1 >before
        pxrun -n1 sh -c 'head -c 200M /dev/zero >/dev/shm/hoard' 2>filled
        echo $?
        on n1 rm /dev/shm/hoard
        pxrun -n1 echo lives
        agent_pid n1 >after
    }
    write_script steps steps
    export -f agent_pid listener_of
    salloc -Q -N1 -n2 --mem=100 ./steps | is 137 lives
    has 'out of memory' filled
    is "$(<before)" <after
}
check

claim "at scancel, tasks get the signals that they get under srun, and time to save"
body() {
    for launcher in srun pxrun; do
        mkdir $launcher
        job=$(cd $launcher && sbatch --parsable -N2 -n2 -o out --wrap "$launcher $scratch/checkpointer 15; true")
        eventually has up $launcher/log.0
        eventually has up $launcher/log.1
        scancel "$job"
        eventually has saved $launcher/log.0
        eventually has saved $launcher/log.1
    done
    diff <(sort srun/log.*) <(sort pxrun/log.*)
}
check

finish
