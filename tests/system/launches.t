#!/bin/bash
# Starts the agents on 64 nodes again and again, and keeps every error. `make check-launches` runs it.
. "$(dirname "$0")/../lib.sh"
RIG_WAIT=600 in_cluster -N 64 --cpus 16
in_job -N64 --exclusive
launches=${LAUNCHES:-200}

claim_timeout=$((120 * launches)) claim "$launches launches of 1,024 tasks, each with new agents, say nothing and fail nowhere"
body() {
    for ((launch = 1; launch <= launches; launch++)); do
        status=0
        pxrun -n1024 echo x >out 2>said || status=$?
        pxrun --stop 2>>said || status=$?
        if ((status != 0 || $(wc -l <out) != 1024)) || [[ -s said ]]; then
            echo "launch $launch: status $status, $(wc -l <out) lines" | cat - said
        fi
    done | tee -a "${LAUNCHES_LOG:-/dev/null}" | is
}
check

finish
