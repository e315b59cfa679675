#!/bin/bash
# The profile of a site that leaves Slurm's settings as they come.
. "$(dirname "$0")/lib.sh"
in_cluster -N 2 --cpus 4
in_job -N2 --exclusive

claim_common_lines
claim_lines <<'LINES'
run -l -n5 hostname
run -n2 sh -c '[ $SLURM_PROCID = 0 ] && exit 3; sleep 0.5; echo survived'
for i in 1 2; do run -N1 -n1 -o log echo $i; done
ulimit -Sn 321; run -n2 sh -c 'ulimit -Sn'
nice -n 7 "$launcher" -n2 nice
LINES

finish
