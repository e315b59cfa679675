#!/bin/bash
# The agents start wherever srun's tasks would, and Slurm's words reach the user.
. "$(dirname "$0")/lib.sh"

prolog() {
    while [[ -e $1/hold-prolog ]]; do /bin/sleep 0.05; done
}
write_script prolog prolog "$scratch"
in_cluster -N 3 --cpus 2 --conf "Prolog=$scratch/prolog" --conf JobFileAppend=1 \
    --conf SelectTypeParameters=CR_Core_Memory --conf DefMemPerCPU=500 \
    --conf JobAcctGatherType=jobacct_gather/linux --conf JobAcctGatherFrequency=1 \
    --conf JobAcctGatherParams=OverMemoryKill

are_all_nodes_free() {
    squeue -h | is
}

# new_job OPTION...: the rest of the claim has nothing of the job but its number.
new_job() {
    eventually are_all_nodes_free # or the last claim's job would decide which it gets
    SLURM_JOB_ID=$(salloc --no-shell "$@" 2>&1 | grep -Po 'Granted job allocation \K\d+')
    export SLURM_JOB_ID
    trap 'scancel "$SLURM_JOB_ID"' EXIT
}

claim "a job's number is all that it takes"
body() {
    new_job -w 'n[2-3]'
    pxrun hostname | sort | is n2 n3
    SLURM_CLUSTER_NAME=rig pxrun -N1 -n1 printenv SLURM_STEP_ID | has '000001$'
}
check

claim "a Slurm whose configuration only its own commands find is still a cluster"
body() {
    own_prefix() { SLURM_CONF=$1 exec "${@:2}"; }
    for command in srun salloc scontrol; do
        write_script "bin/$command" own_prefix "$SLURM_CONF" "$(command -v $command)"
    done
    PATH=$PWD/bin:$PATH env -u SLURM_CONF pxrun -Q -n1 -w n2 printenv SLURM_JOB_NODELIST | is n2
    PATH=$PWD/bin:$PATH env -u SLURM_CONF pxrun -Q -n1 hostname | has '^n[1-3]$'
}
check

claim "pxrun under the name srun is passed over, as a link, a copy or a script"
body() {
    new_job -N2
    mkdir link copy
    ln -s "$(command -v pxrun)" link/srun
    cp "$(command -v pxrun)" copy/srun
    as_pxrun() {
        pxrun --fallback=srun "$@"
    }
    write_script script/srun as_pxrun
    PATH=$PWD/link:$PWD/copy:$PWD/script:$PATH
    pxrun hostname | sort | is n1 n2
    exits 255 script/srun --no-such-option true
    has '^srun: unrecognized' stderr
    exits 1 env PATH="$PWD/link:$PWD/copy" "$(command -v pxrun)" --fallback=srun --no-such-option true
    has "Slurm's srun is not on PATH" stderr
}
check

claim "an scontrol that hangs keeps neither a step, the configuration nor --steps waiting"
body() {
    hang() {
        touch "$1"
        exec sleep 600
    }
    write_script bin/scontrol hang "$PWD/asked"
    echo earlier >log
    use_it() {
        PATH=$PWD/bin:$PATH pxrun -N1 -n1 -o log echo later &
        until [[ -e asked ]]; do sleep 0.01; done
        pxrun --steps
        wait $!
    }
    export -f use_it
    salloc -Q -N2 bash -ec use_it
    is earlier later <log
}
check

claim "scontrol gives the configuration where there is no file, and no step runs if it cannot"
body() {
    # These find slurm.conf by themselves, as they do where the controller hands it out.
    with_conf() {
        SLURM_CONF=$RIG/slurm.conf exec "$@"
    }
    die() {
        kill -SEGV $$
    }
    write_script bin/srun with_conf "$(command -v srun)"
    write_script bin/scontrol with_conf "$(command -v scontrol)"
    write_script broken/scontrol die
    echo earlier >log
    salloc -Q -N1 env SLURM_CONF=/nowhere PATH="$PWD/bin:$PATH" pxrun -n1 -o log echo later
    is earlier later <log
    exits 1 salloc -Q -N1 env SLURM_CONF=/nowhere PATH="$PWD/broken:$PWD/bin:$PATH" pxrun -n1 touch ran
    has "cannot read Slurm's configuration.*scontrol was killed by signal 11" stderr
    not test -e ran
    slow() {
        [[ $* != *config ]] || sleep 2.5
        exec "$@"
    }
    write_script slow/scontrol slow "$PWD/bin/scontrol"
    salloc -Q -N1 env SLURM_CONF=/nowhere PATH="$PWD/slow:$PWD/bin:$PATH" pxrun -n1 -o log echo last
    is earlier later last <log
}
check

claim "where the site confines memory, a step is held to what it names, and only to that"
body() {
    new_job -N1 -n2
    grep -v '^TaskPlugin=' "$SLURM_CONF" >slurm.conf
    echo TaskPlugin=task/cgroup >>slurm.conf
    printf '%s\n' ConstrainRAMSpace=yes AllowedRAMSpace=150 | cat "$RIG/cgroup.conf" - >cgroup.conf
    export SLURM_CONF=$PWD/slurm.conf
    use() { perl -e '$x = "x"; $x x= $ARGV[0] << 20; select undef, undef, undef, $ARGV[1]' "$@"; }
    write_script use use
    exits 1 pxrun -n1 --mem=40 ./use 100 20
    has 'out of memory: .* may use 60 MiB here \(the site confines memory\)' stderr
    pxrun -n1 --mem=40 ./use 45 0.8
    SLURM_MEM_PER_NODE=40 pxrun -n1 ./use 100 0.8
}
check

claim "--oom-kill-step and its variable also work where Slurm has no say"
body() {
    # The counters of both versions of cgroups are plain files here, which the victim raises.
    with_counters() {
        mount -t tmpfs counters /sys/fs/cgroup
        mkdir /sys/fs/cgroup/memory
        echo 'oom_kill 0' | tee /sys/fs/cgroup/{memory.events,memory/memory.oom_control} >/dev/null
        exec "$@"
    }
    victim() {
        ((SLURM_PROCID == 0)) || exec sleep "$1"
        echo 'oom_kill 1' | tee /sys/fs/cgroup/{memory.events,memory/memory.oom_control} >/dev/null
        kill -KILL $$
    }
    write_script with-counters with_counters
    write_script victim victim
    run() {
        exits 137 unshare --mount --net ./with-counters sh -c 'ip link set lo up; exec "$@"' - \
            pxrun --bootstrap=local -O -n2 "$@"
    }
    run --oom-kill-step ./victim 600
    has 'another task ran out of memory' stderr
    SLURM_OOM_KILL_STEP=1 run ./victim 600
    has 'another task ran out of memory' stderr
    run ./victim 0.3
    has 'rank 0 .*out of memory' stderr
    lacks 'another task' stderr
}
check

claim "the kernel would kill a task before an agent"
body() {
    new_job -w n1
    for backend in agents srun; do
        (($(pxrun -n1 --backend=$backend cat /proc/self/oom_score_adj) > $(<"/proc/$(agent_pid n1)/oom_score_adj")))
    done
}
check

claim "a slow Prolog is waited for, with a note"
body() {
    touch "$scratch/hold-prolog"
    trap 'rm -f "$scratch/hold-prolog"' EXIT
    salloc -Q -w n1 pxrun hostname >out 2>note &
    eventually has 'waiting for the agents on n1.*Prolog' note
    rm "$scratch/hold-prolog"
    ends 0 $!
    is n1 <out
}
check

claim "a step waits for a suspended job"
body() {
    while_suspended() {
        scontrol suspend "$SLURM_JOB_ID"
        pxrun hostname >out 2>note &
        until grep -s 'waiting for the job to be resumed' note; do sleep 0.05; done
        scontrol resume "$SLURM_JOB_ID"
        wait $!
    }
    export -f while_suspended
    salloc -Q -w n1 bash -ec while_suspended
    is n1 <out
}
check

claim "the first command's libraries and PMIx settings do not reach the agents"
body() {
    new_job -N2
    build_pmix_cases
    mkdir old
    echo 'int nothing;' | cc -shared -fPIC -Wl,-soname,libpmix.so.2 -x c -o old/libpmix.so.2 -
    LD_LIBRARY_PATH=$PWD/old PMIX_MCA_gds=none pxrun true
    pxrun ../pmix describe
    tr '\0' '\n' <"/proc/$(agent_pid n1)/environ" | lacks "$PWD/old|PMIX_MCA"
}
check

claim "options of the job's SPANK plugins do not reach the agents"
body() {
    new_job -w n1
    _SLURM_SPANK_OPTION_box_image=x SLURM_SPANK__SLURM_SPANK_OPTION_box_image=x \
        PYXIS_CONTAINER_IMAGE=x pxrun --dry-run true
    tr '\0' '\n' <"/proc/$(agent_pid n1)/environ" | lacks 'SPANK|PYXIS'
}
check

cancel_agents_under_step() {
    rm -f out
    pxrun sh -c "$hold" go >out 2>stderr &
    eventually has_lines 2 out
    scancel "$(squeue -hs -j "$SLURM_JOB_ID" -o '%i %j' | grep -Po '\S+(?= pxrund)')"
    ends 137 $!
}

claim "a step that Slurm cancels is no dead node"
body() {
    new_job -N2
    cancel_agents_under_step
    has "Slurm cancelled the agents' step" stderr
    lacks 'lost the agent|died|likely cause' stderr
    pxrun hostname | sort | is n1 n2
}
check

claim "Slurm's reason for that reaches the user, even if it comes after the agents' death"
body() {
    reason_last() {
        local copy=$1
        shift
        { "$@" 2>&1 >&3 | perl -ne '$| = 1;
            /STEP .* CANCELLED/ ? ($reason = $_) : print;
            END { select undef, undef, undef, 0.05; print $reason }' | tee -a "$copy" >&2; } 3>&1
    }
    write_script bin/srun reason_last "$PWD/said" "$(command -v srun)"
    new_job -N2
    # On a busy node, Slurm now and then gives no reason at all.
    for _ in 1 2 3; do
        PATH=$PWD/bin:$PATH cancel_agents_under_step
        pxrun --stop
        if grep -q CANCELLED said; then break; fi
    done
    has 'STEP .* CANCELLED' stderr
    lacks 'likely cause' stderr
}
check

claim "Slurm's own word on memory reaches the user"
body() {
    new_job -N1 --mem=50
    exits 137 pxrun -n1 perl -e '$x = "x" x 1e8; sleep 30'
    has 'exceeded memory limit' stderr
}
check

claim "a --no-kill job goes on without a node that it has lost"
body() {
    lose_node() {
        pxrun -N1 -n1 -w n1 sh -c "$hold" go >running &
        until [[ -s running ]]; do sleep 0.05; done
        scontrol update node=n3 state=down reason=test
        until ! on n3 ss -Hlx | grep -F @pxrun; do sleep 0.05; done
        touch go
        wait $!
        pxrun -N2 -n2 hostname 2>note | sort >out
        not pxrun -N3 true
    }
    export -f lose_node not
    salloc -Q -N3 --no-kill bash -ec lose_node
    is n1 n2 <out
    has n3 note
}
check

finish
