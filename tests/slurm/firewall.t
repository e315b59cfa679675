#!/bin/bash
# The profile of a site whose firewall lets only Slurm through between the login node and the
# others, and whose nodes have two networks, of which the first leads nowhere.
. "$(dirname "$0")/lib.sh"
in_cluster -N 3 --cpus 4 --dead-network --conf SrunPortRange=60001-63000

raise_firewall() {
    local node rule preference=0
    for node in n1 n2 n3; do
        for rule in 'dport 60001-63000 lookup main' 'dport 6817 lookup main' \
            'sport 6818 lookup main' blackhole; do
            # shellcheck disable=SC2086
            on "$node" ip rule add pref $((++preference)) to 10.77.0.1 ipproto tcp $rule
        done
    done
}
[[ -n ${SLURM_JOB_ID:-} ]] || raise_firewall
in_job -N3 --exclusive

claim "the firewall is up, and the first network is dead"
body() {
    not on n1 bash -c ': >/dev/tcp/10.77.0.1/59999' 2>stderr
    has 'Invalid argument' stderr
    on n1 timeout 10 bash -c ': >/dev/tcp/live2/6818'
    exits 124 on n1 timeout 0.3 bash -c ': >/dev/tcp/n2/6818'
}
check

claim_common_lines

# Not beside srun, which under load sometimes loses the end of such streams.
claim "long streams pass the firewall both ways"
body() {
    seq 200000 | pxrun -N3 cksum | sort -u | is "$(seq 200000 | cksum)"
    pxrun -N3 seq 100000 | wc -l | is 300000
}
check

claim "agents reach each other, and carry an MPI job"
body() {
    build hello hello.c mpicc.openmpi
    pxrun --stop
    OMPI_MCA_btl_tcp_if_include=eth0 pxrun --tree-width=2 -n6 ../hello | wc -l | is 6
}
check

finish
