#!/bin/bash
# The PMIx and PMI hosts, through plain clients.
. "$(dirname "$0")/lib.sh"
needs cc pkg-config
in_cluster -N 3 --cpus 4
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

claim "what is not supported is refused, not left hanging"
body() {
    pxrun -n1 ../pmix unsupported | is "3 of 3 refused"
}
check

claim "a task may be a client several times"
body() {
    pxrun -N2 -n2 sh -c '../pmix describe && ../pmix describe' | wc -l | is 4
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
        "0/3 from;1= key-0 (vector,(0,2,1))" "1/3 from;2= key-1 (vector,(0,2,1))" \
        "2/3 from;0= key-0 (vector,(0,2,1))"
}
check

claim "PMI-1 refuses what it does not know, and spawning"
body() {
    pxrun -Q -n1 bash -c 'printf "cmd=wish\nmcmd=spawn\nnprocs=1\ntotspawns=1\nendcmd\n" >&$PMI_FD
        head -n2 <&$PMI_FD' | is "cmd=wish_result rc=-1 msg=not_supported" "cmd=spawn_result rc=-1"
}
check

finish
