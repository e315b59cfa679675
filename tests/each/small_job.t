#!/bin/bash
# A line is a small job: on few nodes, in any component, and all that its own launchers see.
. "$(dirname "$0")/lib.sh"
needs mpirun.openmpi
in_cluster -N 3 --cpus 4 --gpus 2
in_job -w n1,n2 --ntasks-per-node=4 --exclusive --gpus-per-node=2
build hello hello.c mpicc.openmpi
mkdir as-srun
ln -s "$(command -v pxrun)" as-srun/srun

claim "a line waits for as few nodes as it needs, and takes no scraps of more"
body() {
    pxrun -N2 -n2 -c1 --exact sh -c "$hold" go >ready &
    eventually has_lines 2 ready
    list '-n4 -- hostname' '-n6 -- hostname'
    pxrun -Q --each=list -o '{#}.out' &
    eventually test -s 2.out
    [[ ! -s 1.out ]]
    touch go
    ends 0 $!
    sort -u 1.out | wc -l | is 1
    sort -u 2.out | is n1 n2
    pxrun --each=list --dry-run | has '^1 line like line 2: 6 tasks on 2 nodes, with 6 CPUs$'
}
check

claim "--ntasks-per-gpu alone lets so many lines share a GPU, the emptiest first"
body() {
    on_gpu='echo $(hostname):$CUDA_VISIBLE_DEVICES >>seen; until [ -e go ]; do sleep 0.02; done'
    seq 4 | pxrun -Q --each=- --ntasks-per-gpu=2 sh -c "$on_gpu" &
    first=$!
    eventually has_lines 4 seen
    sort seen | is n{1,2}:{0,1}
    seq 5 | pxrun -Q --each=- --ntasks-per-gpu=2 sh -c "$on_gpu" &
    eventually has_lines 8 seen
    exits 1 pxrun -N1 -n1 -c1 --gpus=1 --immediate true
    sort seen | is n{1,2}:{0,0,1,1}
    touch go
    ends 0 $first $!
    wc -l <seen | is 9
    echo a | pxrun -Q --each=- --ntasks-per-gpu=2 --gpus=1 echo | is a a
}
check

claim "pxrun and srun in a line get its CPUs and GPUs, and no more"
body() {
    show='echo $(hostname) $CUDA_VISIBLE_DEVICES $SLURM_CPU_BIND_LIST'
    inner() {
        sh -c "$1" >"outer.$2"
        srun sh -c "$1" >"inner.$2"
        pxrun -n2 hostname | uniq -c | xargs | cut -d' ' -f1
        pxrun -n3 true 2>"refusal.$2" || echo refused
    }
    write_script inner inner "$show"
    for sharing in --gpus-per-task=1 --ntasks-per-gpu=2; do
        seq 4 | PATH=$scratch/as-srun:$PATH pxrun -Q --each=- -c2 "$sharing" ./inner | sort | is 2{,,,} refused{,,,}
        cat outer.? | diff - <(cat inner.?)
        has "within a list, the job is what the line has" refusal.1
    done
}
check

claim "a line keeps a node on which its own task has ended"
body() {
    list '-N2 -c4 -- [ $SLURM_PROCID != 0 ] || { sleep 0.5; srun -n8 -c1 echo inner; }' '-c4 -- echo next'
    PATH=$scratch/as-srun:$PATH pxrun -Q -u --each=list | uniq -c | xargs | is '8 inner 1 next'
}
check

claim "the variables of a step inside a line name the line's nodes"
body() {
    list "-w n2 -c2 -- pxrun -n1 sh -c 'echo \$SLURM_NODELIST \$SLURM_JOB_NUM_NODES \$SLURM_JOB_CPUS_PER_NODE'"
    pxrun -Q --each=list | is 'n2 1 2'
}
check

claim "under --torch each line has its own master, whatever the script has set"
body() {
    list '-w n2 -- printenv MASTER_ADDR MASTER_PORT'
    MASTER_ADDR=n1 MASTER_PORT=29500 pxrun -Q --each=list --torch --gpus=1 >out
    has_lines 2 out
    lacks '^(n1|29500)$' out
}
check

claim "the MPI universe of a step inside a line is that line"
body() {
    mpicc.openmpi -o cases "$source_dir/tests/programs/mpi_cases.c"
    list '-c3 -- pxrun -n1 ./cases attributes'
    pxrun -Q --each=list | is '0 appnum=0 universe=3'
}
check

claim "a line that looks like a coupled command is refused, unless a launcher reads it"
body() {
    list '-n1 -- echo a : -n2 echo b'
    exits 2 pxrun --each=list
    has 'list:1: a line is one program' stderr
    list '-c3 -- pxrun -n1 echo a : -n2 echo b'
    pxrun -Q --each=list | sort | is a b b
}
check

claim "mpirun in a line finds its node and its cores"
body() {
    export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_mpi_yield_when_idle=1
    list 'hostname; mpirun.openmpi hostname; echo $SLURM_JOB_NODELIST'{,\;}
    pxrun -Q --each=list -c3 | uniq -c | awk '{ print $1 }' | is 5 5
    list "mpirun.openmpi -n 2 $scratch/hello"
    pxrun -Q --each=list -c2 | wc -l | is 2
}
check

finish
