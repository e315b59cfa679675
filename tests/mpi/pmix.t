#!/bin/bash
# The PMIx and PMI hosts, through plain clients.
. "$(dirname "$0")/../lib.sh"
needs cc pkg-config
in_cluster -N 3 --topology "$source_dir/tests/mpi/two-nics.xml"
in_job -N3 --exclusive
build_pmix_cases
build pmi2 pmi2_client.c cc -lpmi2

claim "a client learns its place and its peers'"
body() {
    pxrun -N2 -n3 -m cyclic ../pmix describe | sort | is \
        "0/3 local=0 peers=0,2 next=n2" "1/3 local=0 peers=1 next=n1" "2/3 local=1 peers=0,2 next=n1"
    pxrun -m arbitrary -w n3,n1,n2 ../pmix describe | sort | cut -d' ' -f4 | is next=n1 next=n2 next=n3
}
check

claim "it can list every node's ranks, also in a step too large for libpmix's maps"
body() {
    for limit in 3 2; do
        PXRUN_PMIX_MAP_LIMIT=$limit pxrun -N2 -w n1,n2 -n3 -m cyclic ../pmix resolve |
            is "n1:0 2 n2:1 (vector,(0,2,1),(0,1,1))"{,,}
    done
    PXRUN_PMIX_MAP_LIMIT=2 exits 1 pxrun -N3 -n3 ../pmix describe
    has PMIx_Get stderr
}
check

claim "it has the keys that PRRTE and Slurm give, with either kind of store and in a large step"
body() {
    for setting in PMIX_MCA_gds=hash PMIX_MCA_gds=^hash PXRUN_PMIX_MAP_LIMIT=0; do
        env "$setting" pxrun -N2 -w n2,n3 --ntasks-per-node=3 ../pmix keys | is \
            "local=3 from 3, offset=0, spawned=0, memory=1" \
            "argv=../pmix keys, in $PWD, with a folder: 1" \
            "rank 0: host=n2 local=0 global=0 life=0"
    done
}
check

claim "the ranks of full nodes read from shared memory, unless the user asks for hash or programs differ"
body() {
    pxrun -N2 -n24 -O ../pmix store | sort | uniq -c | tr -s ' ' | is " 24 shared store" " 24 sum 4324"
    PMIX_MCA_gds="hash" pxrun -N2 -n24 -O ../pmix store | grep -c 'own store' | is 24
    pxrun -N2 -n4 ../pmix store | grep -c 'own store' | is 4
    pxrun -wn1 -n12 -O ../pmix store : -wn1 -n12 -O ../pmix store | grep -c 'own store' | is 24
    printf '%s\n' '0 ../pmix store' '1-23 env ../pmix store' >programs
    pxrun -N2 -n24 -O --multi-prog programs | grep -c 'own store' | is 12
}
check

claim "a shared store serves direct modex, a large step, and tasks with several programs"
body() {
    export PMIX_MCA_gds=^hash
    pxrun -n6 ../pmix direct | is "sum 55"
    for limit in 3 2; do
        PXRUN_PMIX_MAP_LIMIT=$limit pxrun -N2 -w n1,n2 -n3 -m cyclic ../pmix resolve |
            is "n1:0 2 n2:1 (vector,(0,2,1),(0,1,1))"{,,}
    done
    pxrun -N2 -n4 sh -c 'for i in 1 2 3; do ../pmix fence || exit; done' 2>&1 |
        uniq -c | has '^ *12 sum 14$'
}
check

claim "libpmix starts for no step without a client, however full its nodes"
body() {
    count_threads='ls /proc/$PPID/task | wc -l'
    pxrun -N1 -n16 -O sh -c "$count_threads" | sort -n | tail -n1 >without
    pxrun -N1 -n16 -O sh -c "../pmix && $count_threads" | sort -n | head -n1 >with
    (($(<without) < $(<with)))
}
check

claim "fences over all ranks carry data across nodes"
body() {
    pxrun -n6 ../pmix fence | is "sum 55"{,,,,,}
}
check

claim "two fences over some ranks run at once"
body() {
    pxrun -n6 ../pmix halves | sort | is "sum 20"{,,} "sum 35"{,,}
}
check

claim "direct modex reaches ranks that have already ended"
body() {
    pxrun -n6 ../pmix direct | is "sum 55"
}
check

claim "PMIx_Get obeys its timeout, and does not wait for a rank that has ended"
body() {
    pxrun -N2 -n2 ../pmix silent | is answered
}
check

claim "a rank knows its nearest NIC and its number in the package"
body() {
    pxrun -N1 -n4 -c1 -m block:block ../pmix hardware | sort | is \
        "0 package_rank=0 nearest=mlx5_0 of 2" "1 package_rank=1 nearest=mlx5_0 of 2" \
        "2 package_rank=0 nearest=mlx5_1 of 2" "3 package_rank=1 nearest=mlx5_1 of 2"
}
check

claim "the caller's PMIX_MCA_ settings keep no rank out, even if they started the agents"
body() {
    pxrun --stop
    for setting in psec=munge gds=ds12 ptl=usock bfrops=v12 psec=none gds=^hash; do
        env "PMIX_MCA_$setting" pxrun -N2 -n2 ../pmix fence | is "sum 1"{,}
    done
}
check

claim "a rank gets in with another user's name, as in a container"
body() {
    pxrun -N2 -n2 unshare --map-user=1234 --map-group=1234 ../pmix fence | is "sum 1"{,}
}
check

claim "names are published, awaited, refused twice and withdrawn"
body() {
    pxrun -n3 ../pmix names | is "42 from rank 2"{,,}
}
check

claim "a group has one context on all nodes, and its members connect"
body() {
    pxrun -n6 ../pmix group | uniq -c | has '^ *6 context [1-9]'
}
check

# Older releases of libpmix have no such information, so this needs a build with --with-pmix.
if pxrun -n1 printenv PMIX_VERSION | grep -q '^[6-9]\.'; then
    claim "a group's members read each other's group information"
    body() {
        pxrun -N2 -n4 ../pmix group_info | sort | is 10{0..3}
    }
    check
fi

claim "what is not supported is refused, not left hanging"
body() {
    pxrun -n1 ../pmix unsupported | is "3 of 3 refused"
}
check

claim "a task may be a client several times"
body() {
    pxrun -N2 -n4 sh -c 'for i in $(seq 20); do ../pmix fence && ../pmi2 ring || exit; done' >out
    grep -c 'sum 14' out | is 80
    grep -c '^2/4 a1 a3$' out | is 20
}
check

claim "a task that ends before the others' next program ends the step"
body() {
    exits 1 pxrun -N1 -n2 sh -c '../pmix fence; [ $SLURM_PROCID = 1 ] || ../pmix fence'
    has 'rank 1 on n1 ended without MPI_Init' stderr
    exits 1 pxrun -N2 -n2 sh -c '../pmi2; [ $SLURM_PROCID = 1 ] || ../pmi2'
    has 'PMI2_KVS_Fence.* failed' stderr
}
check

claim "a lone task goes on after a program that did not finalize"
body() {
    pxrun -n1 sh -c '../pmix vanish; sleep 3; ../pmix fence' | is "sum 0"
}
check

claim "a program that starts beside another of its task is a job of one rank"
body() {
    pxrun -N2 -n2 bash -c 'exec 5<>"/dev/tcp/${PMI_PORT/://}"
        echo "cmd=initack pmiid=$PMI_ID" >&5; read -r <&5
        ../pmi2 ring; echo cmd=finalize >&5; grep -q finalize_ack <&5' 2>stderr |
        sort | is "0/1 a0 a0"{,} "0/1 b0 b0"{,}
    has 'rank 1 runs two MPI programs at once' stderr
}
check

claim "on an inherited socket too, a program that dies under a wrapper ends the step"
body() {
    exits 1 pxrun --mpi=pmi2 -N2 -n2 bash -c \
        '(echo "cmd=init pmi_version=1" >&$PMI_FD; read -r <&$PMI_FD); sleep 600'
    has 'lost its MPI process' stderr
}
check

claim "under -K0, a fence that can never complete is an error"
body() {
    exits 5 pxrun -K0 -N2 -n2 sh -c '[ $SLURM_PROCID = 1 ] && exit 5; exec ../pmix fence'
    has 'rank 0: PMIx_Fence' stderr
}
check

claim "--mpi=none offers nothing"
body() {
    pxrun -n1 env | has '^PMIX?_'
    pxrun -n1 --mpi=none env | lacks '^PMIX?_'
}
check

claim "a program linked to Slurm's libpmi2 forms one job"
body() {
    pxrun -N2 -n3 -m cyclic ../pmi2 | sort | is \
        "0/3 from;1= key-0 (vector,(0,2,1),(0,1,1))" "1/3 from;2= key-1 (vector,(0,2,1),(0,1,1))" \
        "2/3 from;0= key-0 (vector,(0,2,1),(0,1,1))"
}
check

claim "PMIX_Ring gives each rank its neighbours' values, in any layout"
body() {
    for option in -mblock -mcyclic --mpi=pmi2; do
        pxrun -N2 -n6 "$option" ../pmi2 ring | grep a | sort |
            is "0/6 a5 a1" "1/6 a0 a2" "2/6 a1 a3" "3/6 a2 a4" "4/6 a3 a5" "5/6 a4 a0"
    done
    pxrun -N2 -n3 ../pmi2 ring | grep b | sort | is "0/3 b2 b1" "1/3 b0 b2" "2/3 b1 b0"
}
check

claim "a second program under --mpi=pmi2 dies as under srun, but with advice"
body() {
    exits 141 pxrun --mpi=pmi2 -n1 sh -c '../pmi2 && ../pmi2'
    has 'leave out --mpi=pmi2' stderr
}
check

claim "PMI-1 refuses what it does not know, and a spawn of no program"
body() {
    pxrun -Q -n1 --mpi=pmi2 bash -c 'printf "cmd=wish\nmcmd=spawn\nnprocs=1\nendcmd\n" >&$PMI_FD
        head -n2 <&$PMI_FD' | is "cmd=wish_result rc=-1 msg=not_supported" "cmd=spawn_result rc=-1"
}
check

claim "PMI-2 spawns programs with their arguments, hosts and values, on a port or a socket"
body() {
    for type in pmix pmi2; do
        pxrun -N2 -n2 -c1 --mpi=$type ../pmi2 spawn | sort |
            is "0/3 app=0 [one two] [a;b c]" {1,2}"/3 app=1 [x=y] [a;b c] on n3"
    done
}
check

# As a client of PMI-1 on the port: `connect FD`, and `ask FD REQUEST`, which prints the answer.
export pmi1='connect() {
    eval "exec $1<>/dev/tcp/${PMI_PORT/://}"
    echo "cmd=initack pmiid=$PMI_ID" >&$1
    for _ in 1 2 3 4; do read -r line <&$1; [[ $line != *size=* ]] || size=${line##*=}; done
}
ask() { printf "$2\n" >&$1; read -r line <&$1; echo "$line"; }
'

# spawn_block NUMBER TOTAL COUNT PROGRAM FIELD...
spawn_block() {
    printf '%s\\n' mcmd=spawn "nprocs=$3" "execname=$4" "totspawns=$2" "spawnssofar=$1" "${@:5}"
    printf endcmd
}

claim "PMI-1 spawns programs with their arguments, folders, host files and values"
body() {
    mkdir bin there
    echo 'connect 5; echo "$PMI_SPAWNED $PMI_RANK/$size [$1] ${PWD##*/} $SLURMD_NODENAME" \
        $(ask 5 "cmd=get key=port"); ask 5 cmd=finalize >/dev/null' |
        cat <(echo '#!/bin/bash' && echo "$pmi1") - >bin/child
    chmod +x bin/child
    printf '# two slots\nn3:2\nn2\n' >hosts
    first=$(spawn_block 1 2 1 child 'arg1=one two' preput_key_0=port preput_val_0=tag#1 \
        info_key_0=path "info_val_0=$PWD/bin" info_key_1=wdir info_val_1=there \
        info_key_2=host info_val_2=n2)
    second=$(spawn_block 2 2 2 bin/child info_key_0=hostfile info_val_0=hosts)
    pxrun -n1 bash -c "$pmi1"'connect 5; ask 5 "$0"; ask 5 cmd=finalize' "$first\\n$second" | sort | is \
        "1 0/3 [one two] there n2 cmd=get_result rc=0 msg=success value=tag#1" \
        "1 "{1,2}"/3 [] ${PWD##*/} n3 cmd=get_result rc=0 msg=success value=tag#1" \
        "cmd=finalize_ack rc=0" "cmd=spawn_result rc=0"
}
check

claim "a child of PMI's that never initialises ends the step, since its parents wait"
body() {
    exits 1 pxrun -n1 bash -c "$pmi1"'connect 5; ask 5 "$0"; sleep 600' "$(spawn_block 1 1 1 true)"
    has 'spawned rank 0 on .* without MPI_Init' stderr
}
check

claim "a process that connects again, as for a further session, stays in its job"
body() {
    export sessions="$pmi1"'connect 5; ask 5 "cmd=put key=$PMI_ID value=kept" >/dev/null
        connect 6; ask 6 cmd=barrier_in >/dev/null
        echo $size $(ask 6 "cmd=get key=$((1 - PMI_ID))"); ask 6 cmd=finalize >/dev/null'
    pxrun -N2 -n2 bash -c "$sessions" 2>&1 | is "2 cmd=get_result rc=0 msg=success value=kept"{,}
    pxrun -N2 -n2 sh -c 'bash -c "$sessions" && true' 2>&1 | cut -c1 | is 2 2
}
check

claim "MPICH's ranks are given the node's topology"
body() {
    pxrun -n1 bash -c "$pmi1"'connect 5; file=$(ask 5 "cmd=get key=PMI_hwloc_xmlfile")
        grep -c "name=.mlx5_" "${file##*value=}"; ask 5 cmd=finalize >/dev/null' | is 2
}
check

finish
