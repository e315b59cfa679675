# shellcheck shell=bash
# The claims that hold for any MPI library. They expect a job of three nodes with four CPUs each.

# in_terminal COMMAND_LINE
in_terminal() {
    python3 -c 'import os, pty, sys
sys.exit(os.waitstatus_to_exitcode(pty.spawn(["sh", "-c", sys.argv[1]])))' "$1"
}

# From the output of the case "world": each node, and the ranks that share memory there, as bits.
neighbours() {
    awk '{ sub(/shares/, "", $4); print $3 $4 }' | sort -u
}

# claims_for_any_mpi NAME PROGRAM: PROGRAM is mpi_cases.c, built with that library.
claims_for_any_mpi() {
    local name=$1
    export cases=$2

    claim "$name: block, cyclic, plane and uneven layouts are one job, sharing memory by node"
    body() {
        pxrun -N2 -n4 "$cases" world | sort | is \
            {0,1}"/4 sum=6 n1 shares=0x3" {2,3}"/4 sum=6 n2 shares=0xc"
        pxrun -N2 -n4 -m cyclic "$cases" world | sort -k3 -k1 | is \
            {0,2}"/4 sum=6 n1 shares=0x5" {1,3}"/4 sum=6 n2 shares=0xa"
        pxrun -N2 -n5 -m plane=2 "$cases" world | sort -k3 -k1 | is \
            {0,1,4}"/5 sum=10 n1 shares=0x13" {2,3}"/5 sum=10 n2 shares=0xc"
        pxrun -m arbitrary -w n3,n1,n3,n3,n2 "$cases" world | sort -k3 -k1 | is \
            "1/5 sum=10 n1 shares=0x2" "4/5 sum=10 n2 shares=0x10" {0,2,3}"/5 sum=10 n3 shares=0xd"
    }
    check

    claim "$name: ranks know their neighbours where Slurm's variables do not tell"
    body() {
        pxrun -N2 -n5 -m block,pack "$cases" world | neighbours | is n1=0xf n2=0x10
        pxrun -N2 -n4 --preserve-env "$cases" world | neighbours | is n1=0x3 n2=0xc
        pxrun -n1 "$cases" world : -n2 "$cases" world | neighbours | is n1=0x1 n2=0x6
        pxrun -N2 -n2 "$cases" world : -N2 -n4 "$cases" world | neighbours | is n1=0xd n2=0x32
    }
    check

    claim "$name: and where they go round the nodes several times"
    body() {
        pxrun -N2 -n8 -m cyclic "$cases" world | neighbours | is n1=0x55 n2=0xaa
        pxrun -N3 -n10 -m cyclic "$cases" world | neighbours | is n1=0x249 n2=0x92 n3=0x124
        pxrun -N2 -n6 -m plane=2 "$cases" world | neighbours | is n1=0x33 n2=0xc
    }
    check

    claim "$name: MPI_APPNUM and MPI_UNIVERSE_SIZE are right"
    body() {
        pxrun -n1 "$cases" attributes : -n2 "$cases" attributes | sort |
            is "0 appnum=0 universe=12" {1,2}" appnum=1 universe=12"
        pxrun -n1 -c2 "$cases" attributes | is "0 appnum=0 universe=11"
        pxrun -n1 -x n2 "$cases" attributes | is "0 appnum=0 universe=8"
    }
    check

    claim "$name: MPI_Abort ends the step with its code, 0 too"
    body() {
        exits 42 pxrun -N2 -n3 "$cases" fail abort 42
        has '^pxrun: .*rank 2 on n2 aborted the step with code 42' stderr
        exits 0 pxrun -N2 -n3 "$cases" fail abort 0
    }
    check

    claim "$name: a rank that dies after MPI_Init ends the step with its status"
    body() {
        exits 139 pxrun -N2 -n3 "$cases" fail crash
        has '^pxrun: .*rank 2 on n2 was killed by signal 11' stderr
        exits 7 pxrun -N2 -n3 "$cases" fail exit 7
    }
    check

    claim "$name: and one that dies under a wrapper that lives on"
    body() {
        not pxrun -N2 -n2 sh -c 'sleep 600 & "$cases" fail crash; wait' 2>stderr
        # Some libraries notice the loss themselves.
        has 'rank . on n. lost its MPI process|rank 0 on n1 aborted' stderr
    }
    check

    claim "$name: tasks run programs one after another"
    body() {
        END_BY_ABORT='' pxrun -N1 -n2 sh -c 'for i in 1 2 3; do "$cases" world; done' | sort |
            is "0/2 sum=1 n1 shares=0x3"{,,} "1/2 sum=1 n1 shares=0x3"{,,}
    }
    check

    claim "$name: a --pty shell outlives a program that aborts or crashes"
    body() {
        END_BY_ABORT='' in_terminal "pxrun -n1 --pty sh -c \
            '$cases fail abort 3; echo status=\$?; $cases fail crash; sleep 1; $cases world'" >out
        has 'status=3' out
        has '0/1 sum=0' out
    }
    check

    claim "$name: a rank that ends before MPI_Init ends the step"
    body() {
        exits 9 pxrun -N2 -n3 sh -c '[ $SLURM_PROCID = 1 ] && exit 9; exec "$cases" world'
        has 'rank 1 on n1 failed before MPI_Init' stderr
        lacks mpi=none stderr
    }
    check
}

# claims_for_open_mpi NAME PROGRAM
claims_for_open_mpi() {
    local name=$1
    claims_for_any_mpi "$@"

    claim "$name: its own messages reach the user"
    body() {
        exits 3 pxrun -n2 "$cases" fail abort 3
        has 'MPI_ABORT was invoked on rank 1' stderr
    }
    check

    claim "$name: ranks find each other by direct modex too, program after program"
    body() {
        OMPI_MCA_pmix_base_collect_data=0 OMPI_MCA_pmix_base_async_modex=1 \
            pxrun -N3 -n3 sh -c '"$cases" world && "$cases" world' | cut -d' ' -f2 | is sum=3{,,,,,}
    }
    check

    claim "$name: a step that is too large for libpmix's maps shares memory, and spawns"
    body() {
        export PXRUN_PMIX_MAP_LIMIT=0
        pxrun -N2 -w n1,n2 -n4 -m cyclic "$cases" world | sort -k3 -k1 | is \
            {0,2}"/4 sum=6 n1 shares=0x5" {1,3}"/4 sum=6 n2 shares=0xa"
        pxrun -N2 -n2 "$cases" spawn 3 | grep -c '5 together' | is 5
    }
    check

    claim "$name: communicators split by NUMA domain and by cache"
    body() {
        pxrun -N1 -n3 -c1 -m block:block "$cases" locality | sort |
            is {0,1}" numa=2 l3=2 node=3" "2 numa=1 l3=1 node=3"
    }
    check

    claim "$name: children are spawned on the job's free CPUs, across nodes"
    body() {
        pxrun -N2 -n2 "$cases" spawn 4 >out
        cut -d' ' -f1,5- out | sort | uniq -c | tr -s ' ' | is " 4 child 6 together" " 2 parent 6 together"
        has 'child . on n[23]' out
    }
    check

    claim "$name: a spawn with no room, or of no program, fails in the caller"
    body() {
        exits 0 pxrun -n1 "$cases" spawn 12
        is "spawn failed" <stdout
        has 'cannot spawn' stderr
        exits 0 pxrun -n1 "$cases" spawn 2 ./missing
        is "spawn failed" <stdout
        has 'missing: No such file' stderr
    }
    check

    claim "$name: a spawn waits for the last children to leave, and their ends start no --wait"
    body() {
        pxrun -N1 -n1 -wn2 -W1 "$cases" respawn 3 | uniq -c | tr -s ' ' | is ' 12 n2'
    }
    check

    claim "$name: a spawn finds a bare name in the working directory"
    body() {
        ln -s "$cases" nearby
        pxrun -n1 "$cases" spawn 1 nearby | grep -c '2 together' | is 2
    }
    check

    claim "$name: --overcommit holds for grandchildren"
    body() {
        pxrun -N3 -n11 -c1 sh -c "${hold:?}" go >out &
        eventually has_lines 11 out
        pxrun -O -n1 -c1 "$cases" descend 3 | sort | is "generation "{1,2,3}
        touch go
        ends 0 $!
    }
    check

    claim "$name: children that never initialise end the step"
    body() {
        exits 1 pxrun -n1 "$cases" spawn 2 /bin/false
        has 'spawned rank . on .* failed before MPI_Init' stderr
        lacks 'go on' stderr
        exits 1 pxrun -n1 "$cases" spawn 1 /bin/true
        has 'spawned rank 0 on .* without MPI_Init' stderr
    }
    check

    claim "$name: so do parents or children that leave the others waiting"
    body() {
        exits 1 pxrun -n1 "$cases" desert parent
        has 'because rank 0 on .* before MPI_Finalize' stderr
        exits 1 pxrun -n1 "$cases" desert child
        has 'because spawned rank 0 on .* before MPI_Finalize' stderr
    }
    check

    claim "$name: two commands meet through a published name"
    body() {
        pxrun -N2 -n2 -c1 "$cases" serve >server &
        eventually has published server
        pxrun -N3 -n3 -c1 "$cases" visit | cut -d' ' -f1,5 | is "client 5"{,,}
        ends 0 $!
    }
    check

    claim "$name: a command does not wait for one that aborts, connected or about to be"
    body() {
        for moment in before after; do
            rm -f found server
            pxrun -N1 -n1 -c1 "$cases" serve "$moment" >server &
            eventually has published server
            not pxrun -N1 -n1 -c1 "$cases" visit
            test -e found
            ends 7 $!
        done
    }
    check

    claim "$name: no shared memory is left, even by a crash"
    body() {
        exits 139 pxrun -N2 -n4 "$cases" fail crash
        no_files_are_left
    }
    check
}

# Starts the cluster and the job that these claims expect.
in_job_for_mpi() {
    [[ -e ${scratch:?}/node.xml ]] ||
        lstopo-no-graphics -i 'package:2 [numa] l3:1 core:2 pu:1' "$scratch/node.xml"
    in_cluster -N 3 --topology "$scratch/node.xml"
    in_job -N3 --exclusive
    # The nodes claim more CPUs than the machine has.
    export OMPI_MCA_mpi_yield_when_idle=1
}
