#!/bin/bash
# A task that Slurm has told to end is never ok, however fast it leaves.
. "$(dirname "$0")/lib.sh"
in_cluster -N 2 --cpus 4
build journal journal.c cc
export JOURNAL=journal

# submit COMMAND: prints the job's number. The command's status goes to the file `status`.
submit() {
    rm -f status
    : >journal
    sbatch --parsable -N2 --exclusive -o out --wrap "$1; echo \$? >status"
}

claim "a warning that the batch script's trap passes on is Slurm's"
body() {
    seq 12 >list
    job=$(submit "pxrun --each=list --log=log $scratch/journal {} 60000 0 0 & trap '/bin/kill -USR1 \$!' USR1
        touch trapped; wait; wait \$!")
    eventually has_lines 8 journal
    eventually test -e trapped
    scancel --batch --signal=USR1 "$job"
    eventually test -s status
    is 75 <status
    ends_in log .state | uniq -c | xargs | is '8 interrupted'
}
check

for backend in agents srun; do
    for signal in TERM USR1; do
        claim "through $backend, lines that leave with 0 at SIG$signal are interrupted, and no other starts"
        body() {
            seq 12 >list
            job=$(submit "pxrun --backend=$backend --each=list --log=log $scratch/journal {} 60000 0 0")
            eventually has_lines 8 journal
            scancel --signal="$signal" "$job"
            eventually test -s status
            is 75 <status
            ends_in log '"\(.state) \(.status)"' | uniq -c | xargs | is '8 interrupted 0'
            has 'Slurm has sent the job signal' out
        }
        check
    done

    claim "through $backend, so is a plain step in its record, whose status stays its tasks'"
    body() {
        job=$(submit "pxrun --backend=$backend -n1 -N1 --log=log $scratch/journal a 60000 0 0")
        eventually has_lines 1 journal
        scancel --signal=TERM "$job"
        eventually test -s status
        is 0 <status
        jq -r .state log | is running interrupted
    }
    check
done

claim "a step whose output the client could not write is not recorded as ok"
body() {
    job=$(submit 'pxrun -N1 -n1 echo lost >/dev/full; pxrun --log=log -N1 -n1 echo lost >/dev/full')
    eventually test -s status
    jq -r .state log | is running failed
    states() { pxrun --jobid="$job" --steps=all,json | jq -r '.steps[].state' | is failed; }
    eventually states
}
check

claim "lines run in every component of a heterogeneous job, with its variables"
body() {
    line='echo $(hostname) $SLURM_JOB_CPUS_PER_NODE >>seen; until [ $(wc -l <seen) -ge 4 ]; do sleep 0.02; done'
    list "$line"{,,,}
    salloc --quiet -w n1 -n1 : -w n2 -n3 pxrun -Q --each=list
    sort seen | is 'n1 1' 'n2 1'{,,}
    list '-n3 -- pxrun hostname'
    salloc --quiet -w n1 -n1 : -w n2 -n3 pxrun -Q --each=list | is n2{,,}
}
check

finish
