#!/bin/bash
# What a step used, and the notes on what it wasted. One node has this machine's real CPUs.
. "$(dirname "$0")/../lib.sh"
needs jq perl
in_cluster -N 1
in_job -N1 --exclusive --mem=300

programs=$source_dir/tests/inspect
build spinners spinners.c cc -pthread
build shared_pages shared_pages.c cc

# record_of NAME FILTER
record_of() {
    pxrun --steps=all,json | jq -r --arg name "$1" ".steps[] | select(.name == \$name) | $2"
}

# These need 11 s, so they run beside the other claims, niced and all on one CPU.
piled=(--overlap -n1 -c1 nice -n19 "$scratch/spinners")
{
    pxrun -J agents "${piled[@]}" 6 0 11 2>"$scratch/agents" &
    pxrun -J srun --backend=srun "${piled[@]}" 6 0 11 2>"$scratch/srun" &
    pxrun -J asleep "${piled[@]}" 1 20 11 2>"$scratch/asleep" &
    printf '%s\n' "${piled[*]:0:3} -- ${piled[*]:3} 3 0 11"{,} | pxrun --each=- --log="$scratch/list.jsonl" 2>"$scratch/list" &
} </dev/null

claim "OMP_NUM_THREADS is held against the CPUs before the launch, and tasks know their cores"
body() {
    OMP_NUM_THREADS=3 pxrun -J omp -n1 -c1 printenv PXRUN_TASK_CORES 2>stderr | is 1
    has 'note: OMP_NUM_THREADS asks for 3 threads, but a task has only 1 CPU; .* -c3' stderr
    record_of omp '.notes[]' | has '^OMP_NUM_THREADS asks'
    OMP_NUM_THREADS=1 pxrun -n1 -c1 true 2>&1 | is
    pxrun -n1 printenv PXRUN_TASK_CORES | is "$(hwloc-calc -N core all)"
    pxrun -n "$(nproc)" --cpu-bind=none printenv PXRUN_TASK_CORES | uniq | is 1
}
check

for backend in agents srun; do
    claim "a record has the memory of all a node's processes, with shared pages once ($backend)"
    body() {
        pxrun --backend="$backend" -J "pages-$backend" -n1 "$scratch/shared_pages" 40 >out &
        eventually has_lines 4 out
        peak_is() { record_of "pages-$backend" ".max_node_mib | . >= $1 and . < $2" | is true; }
        eventually peak_is 40 60
        touch write
        eventually peak_is 160 220
        pxrun --cancel="pages-$backend"
        ends 143 $!
        peak_is 160 220
    }
    check
done

claim "a record names the least and the most busy rank, and a short step has no sample"
body() {
    pxrun -J uneven -n3 -O perl -e '1 for 1 .. (5e6, 2e7, 0)[$ENV{SLURM_PROCID}]'
    record_of uneven '.min_cpu_rank, .max_cpu_rank, .max_cpu_seconds < .cpu_seconds' | is 2 1 true
    pxrun -J short -n1 true
    record_of short '.max_node_mib, .gpu_percent' | is null null
}
check

claim "steps that are near the job's memory only together get one note each, at once"
body() {
    hog='$x = q(x); $x x= $ARGV[0] << 20; select undef, undef, undef, 0.1 until -e q(go)'
    pxrun --overlap -J first -n1 perl -e "$hog" 140 2>first.err &
    first=$!
    first_is_known() { record_of first '.max_node_mib > 140' | is true; }
    eventually first_is_known
    is <first.err
    pxrun --overlap -n1 perl -e "$hog" 140 2>second &
    eventually has "note: the job's steps use 2[89][0-9] MiB of memory on n1, and the job has 300 MiB" second
    touch go
    ends 0 "$first" $!
    grep -c note second | is 1
}
check

claim "threads that pile on a CPU get one note, through either back end and for a whole list"
body() {
    eventually steps_are running 0
    for backend in agents srun; do
        eventually has '^pxrun: note: rank 0 runs [2-6] threads on 1 CPU; give it -c' "$scratch/$backend"
        wc -l <"$scratch/$backend" | is 1
        record_of "$backend" '.notes[]' | has '^rank 0 runs'
    done
    eventually has '2 of 2 lines ok' "$scratch/list"
    grep -c 'threads on 1 CPU' "$scratch/list" | is 1
    grep -c 'threads on 1 CPU' "$scratch/list.jsonl" | is 2
}
check

claim "threads that sleep get none"
body() {
    record_of asleep '.state, (.notes | length)' | is ok 0
    is <"$scratch/asleep"
}
check

finish
