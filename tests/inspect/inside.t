#!/bin/bash
# Looking into a step that runs: --ranks, --backtrace, debuggers, --wrap and --enforce-mem.
. "$(dirname "$0")/../lib.sh"
needs jq gdb eu-stack mpicc.openmpi strip
in_cluster -N 2 --cpus 4
in_job -N2 --exclusive

programs=$source_dir/tests/inspect
build stuck stuck.c cc -g
build late_rank late_rank.c mpicc.openmpi -g
build shared_pages shared_pages.c cc
build slow_spawn slow_spawn.c cc
build spinners spinners.c cc -g -pthread
export OMPI_MCA_mpi_yield_when_idle=1

# These need a minute, so they run beside the other claims, and the last one looks at them.
pxrun -J slow --overlap -n3 "$scratch/late_rank" </dev/null >"$scratch/slow" 2>&1 &
pxrun -J mixed --overlap -n1 "$scratch/late_rank" : -n1 bash -c '
    exec 5<>"/dev/tcp/${PMI_PORT/://}"
    for request in "initack pmiid=$PMI_ID" "init pmi_version=1 pmi_subversion=1" barrier_in; do
        echo "cmd=$request" >&5
    done
    cat <&5' </dev/null >"$scratch/mixed" 2>&1 &

# ranks_are STEP FILTER [LINE...]
ranks_are() {
    pxrun --ranks="$1",json | jq -r ".ranks[] | $2" | is "${@:3}"
}

claim "--ranks finds each rank's node and program, behind scripts and beside filters"
body() {
    pxrun -J hang -n4 bash -c "exec > >(cat); timeout 99 $scratch/stuck | cat; exit" &
    eventually ranks_are hang '"\(.rank) \(.node) \(.program) \(.state) \(.mpi)"' \
        {"0 n1","1 n1","2 n2","3 n2"}" stuck sleeping before-init"
    pxrun --ranks=hang,json | jq '.ranks[].pid' | xargs -I{} cat /proc/{}/comm | is stuck{,,,}
    pxrun --ranks=hang | tail -n +2 | awk '{ print $1, $2, $3, $5, $NF }' | is "0-3 4 n[1-2] sleeping stuck"
    touch go
    ends 0 $!
    exits 1 pxrun --ranks=hang
    has "no step is named 'hang'" stderr
}
check

claim "the odd rank comes first, in --ranks and in --backtrace, and all go on afterwards"
body() {
    pxrun -J hang -n6 sh -c "$scratch/stuck 4; exit" &
    eventually ranks_are hang .state sleeping{,,,} running sleeping
    pxrun --ranks=hang | tail -n +2 | awk '{ print $1, $5 }' | is "4 running" "0-3,5 sleeping"
    pxrun --backtrace=hang >stacks
    grep -Eo '^ranks? [^ ]+|(waits|spins)_here|main at stuck.c:[0-9]+' stacks |
        is "rank 4" spins_here "main at stuck.c:22" "ranks 0-3,5" waits_here "main at stuck.c:23"
    touch go
    eventually ranks_are hang .state ended{,,,} running ended
    pxrun --backtrace=hang | has '^ranks 0-3,5 .*: ended$'
    pxrun --cancel=hang
    ends 143 $!
}
check

claim "--backtrace shows a thread that other ranks lack, and each worker under a launcher"
body() {
    pxrun -J threads -n3 sh -c "exec nice -n19 $scratch/spinners \$((SLURM_PROCID == 1)) 2 99" &
    stacks_are() {
        pxrun --backtrace="$1" | grep -Eo '^(a thread of )?ranks? [^ ]+|[0-9]+ processes|[a-z]+_(in_thread|here)' |
            is "${@:2}"
    }
    eventually stacks_are threads "ranks 0-2" "a thread of rank 1" spins_in_thread
    pxrun --cancel=threads
    ends 143 $!

    pxrun -J workers -n1 sh -c "$scratch/stuck & $scratch/stuck & nice -n19 $scratch/stuck 0 & wait" &
    eventually stacks_are workers "rank 0" spins_here "rank 0" "2 processes" waits_here
    pxrun --cancel=workers
    ends 143 $!
}
check

claim "a rank that has written nothing has been silent since its start"
body() {
    began=$SECONDS
    pxrun --overlap -J mute -n1 sleep 600 &
    eventually ranks_are mute .program sleep
    silent=$(pxrun --ranks=mute,json | jq '.ranks[0].silent_seconds')
    ((silent <= SECONDS - began))
    kill $!
    not wait $!
}
check

claim "--ranks says how long each rank has been silent, also where its output is a file of its own"
body() {
    talker='echo ready; until [ -e go ]; do sleep 0.1; [ $SLURM_PROCID = 0 ] || echo more; done'
    pxrun --overlap -J piped -n2 sh -c "$talker" >out &
    piped=$!
    pxrun --overlap -J filed -n2 -o out.%t sh -c "$talker" &
    eventually ranks_are piped '.silent_seconds >= 2' true false
    eventually ranks_are filed '.silent_seconds >= 2' true false
    exits 1 pxrun --ranks
    has '[34] steps run; give the number or name' stderr
    touch go
    ends 0 "$piped" $!
}
check

claim "gdb serves where there is no eu-stack, and with neither the message says what to do"
body() {
    pxrun -J hang -N1 -wn1 -n2 "$scratch/stuck" &
    eventually ranks_are hang .program stuck stuck
    hide() { nsenter -t "$(agent_pid n1)" -m "$@"; }
    trap 'hide umount -q "$(command -v eu-stack)" "$(command -v gdb)"' EXIT
    hide mount --bind /dev/null "$(command -v eu-stack)"
    pxrun --backtrace=hang | grep -Eo '^ranks [^ ]+|waits_here at stuck.c:[0-9]+' |
        is "ranks 0-1" "waits_here at stuck.c:9"
    hide mount --bind /dev/null "$(command -v gdb)"
    exits 1 pxrun --backtrace=hang
    has 'no stack of ranks 0-1 .*neither eu-stack nor gdb; have' stderr
    touch go
    ends 0 $!
}
check

claim "a rank that is already traced is named, and the others are shown"
body() {
    pxrun -J hang -n2 "$scratch/stuck" &
    client=$!
    eventually ranks_are hang .program stuck stuck
    gdb -nx -batch -p "$(pxrun --ranks=hang,json | jq '.ranks[1].pid')" \
        -ex 'shell until [ -e go ]; do sleep 0.05; done' >/dev/null &
    eventually ranks_are hang .state sleeping stopped
    exits 1 pxrun --backtrace=hang
    has '^rank 0 on n1' stdout
    has 'no stack of rank 1 on n2: a debugger' stderr
    touch go
    ends 0 $! "$client"
}
check

claim "--ranks follows an MPI job, and ranks that spin in one call have one stack"
body() {
    pxrun -J mpi -n3 "$scratch/late_rank" &
    eventually ranks_are mpi .mpi fence before-init fence
    touch init
    eventually ranks_are mpi .mpi initialized{,,}
    in_barrier() {
        pxrun --backtrace=mpi | grep -Eo '^ranks? [^ ]+|await_file|MPI_Barrier' |
            is "rank 1" await_file "ranks 0,2" MPI_Barrier
    }
    eventually in_barrier
    touch go
    ends 0 $!
}
check

# A debugger has only the symbols of a package that was stripped.
strip -o "$scratch/pxrun" "$(command -v pxrun)"
print_table='printf "table %d %s %s %d\n", *(int *)&MPIR_proctable_size, ((char ***)&MPIR_proctable)[0][6], ((char ***)&MPIR_proctable)[0][7], ((int **)&MPIR_proctable)[0][16]'

for backend in agents srun; do
    claim "a debugger attaches through MPIR ($backend)"
    body() {
        pxrun true
        "$scratch/pxrun" --backend="$backend" -J hang -n3 "$scratch/stuck" &
        client=$!
        eventually ranks_are hang .program stuck{,,}
        pid=$(pxrun --ranks=hang,json | jq '.ranks[2].pid')
        table_is_full() {
            gdb -nx -batch -p "$client" -ex "$print_table" | grep ^table | is "table 3 n2 $scratch/stuck $pid"
        }
        eventually table_is_full
        touch go
        ends 0 "$client"
    }
    check

    claim "a debugger launches through MPIR, and the tasks are held at their start ($backend)"
    body() {
        pxrun true
        ASAN_OPTIONS=${ASAN_OPTIONS:-}:detect_leaks=0 gdb -nx -batch -ex starti \
            -ex 'set *(int *)&MPIR_being_debugged = 1' -ex 'break MPIR_Breakpoint' \
            -ex 'handle all nostop noprint pass' -ex continue -ex "$print_table" \
            -ex 'shell pxrun --ranks=held,json >ranks; ls >files' -ex continue \
            --args "$scratch/pxrun" --backend="$backend" -J held -n3 touch ran >log
        jq -r '.ranks[] | .state + " " + .program' ranks | is "stopped touch"{,,}
        has "^table 3 n2 .*/touch $(jq '.ranks[2].pid' ranks)\$" log
        lacks '^ran$' files
        test -e ran
        has 'exited normally' log
    }
    check

    claim "--wrap runs the chosen ranks under a tool, with no shell, where they would be anyway ($backend)"
    body() {
        show='echo $SLURM_PROCID $SLURMD_NODENAME $SLURM_CPU_BIND_LIST ${TOOL:-}'
        pxrun --backend="$backend" -n4 sh -c "$show" | sort >plain
        pxrun --backend="$backend" -n4 --wrap='1,3:env TOOL=%t-%p-$(id);*' sh -c "$show" | sort >wrapped
        cut -d' ' -f4 wrapped | is '' '1-%p-$(id);*' '' '3-%p-$(id);*'
        cut -d' ' -f-3 wrapped | diff plain -
    }
    check

    claim "--enforce-mem ends the step that leaks, and no other ($backend)"
    body() {
        limited=(pxrun --backend="$backend" -N1 -wn1 -c1 --mem=60 --enforce-mem)
        "${limited[@]}" -n1 sh -c "$hold" go >out &
        eventually has ready out
        exits 1 "${limited[@]}" -n2 -J leak sh -c \
            '[ $SLURM_PROCID = 0 ] || perl -e "\$x = q(x) x 1e8; sleep 99"; sleep 99'
        has 'step [0-9]+ .leak.: on n1: out of memory: .* may use 60 MiB .* rank 1 had the most' stderr
        touch go
        ends 0 $!
    }
    check
done

claim "pages that processes share count once, until they are written to"
body() {
    pxrun -J shares -n1 --mem=100 --enforce-mem "$scratch/shared_pages" 40 >out 2>stderr &
    eventually has_lines 4 out
    # Each answer takes longer than a poll's period.
    for _ in 1 2 3; do
        ranks_are shares '.rss_mib > 160' true
    done
    touch write
    ends 1 $!
    has 'out of memory: the step used 1[0-9]{2} MiB' stderr
}
check

claim "a child that is slow to come out of posix_spawn does not count its parent's memory again"
body() {
    mkfifo fifo
    pxrun -J spawns -n1 --mem=100 --enforce-mem "$scratch/slow_spawn" 70 fifo >out &
    eventually has ready out
    for _ in 1 2 3; do
        ranks_are spawns '.rss_mib | . >= 70 and . < 100' true
    done
    : >fifo
    ends 0 $!
}
check

claim "a limit or a rank that cannot be had is not passed over in silence"
body() {
    exits 0 pxrun -n1 --enforce-mem true
    has 'no limit to enforce' stderr
    exits 1 pxrun -n2 --wrap='2:env' touch started
    has '.-wrap.* rank 2.*0 to 1' stderr
    not test -e started
}
check

claim_timeout=100 claim "a step whose ranks have waited a minute for MPI_Init says which are missing, or of another MPI"
body() {
    eventually has '.slow.: .*wait for MPI_Init in rank 1 .from n1' "$scratch/slow"
    eventually has 'through PMIx in rank 0 and through PMI in rank 1' "$scratch/mixed"
    pxrun --cancel=mixed
    touch "$scratch"/{init,go}
    eventually steps_are running 0
}
check

finish
