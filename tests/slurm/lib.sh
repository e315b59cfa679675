# shellcheck shell=bash
# A site's profile is a cluster with settings of its own, on which the same lines run under srun
# and under pxrun, and must agree. Source this in place of tap.sh.
# shellcheck source=tests/lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/../lib.sh"

# Prints the rank and the given variables.
show() {
    local line=$SLURM_PROCID name
    for name; do line+=" $name=${!name-unset}"; done
    echo "$line"
}
write_script "$scratch/show" show

# outcome LAUNCHER LINE: the status, output and files of a line in which `run` is the launcher.
# What a launcher says on standard error is its own business.
outcome() {
    local launcher=$1 status=0
    run() { "$launcher" "$@"; }
    mkdir "$launcher"
    cd "$launcher" || return
    (set +e && eval "$2") >stdout 2>"../$launcher.stderr" || status=$?
    echo "status $status"
    grep -ra '' . || true
}

# Lines are sorted, since tasks race.
agree() {
    (outcome srun "$1") | sort >srun.outcome
    (outcome pxrun "$1") | sort >pxrun.outcome
    diff -au srun.outcome pxrun.outcome || { tail ./*.stderr && false; }
    # A line that both launchers refuse would prove nothing.
    has '^\./' srun.outcome
}

# Makes a claim of each line on standard input.
claim_lines() {
    local line
    while read -r line; do
        [[ -n $line && $line != '#'* ]] || continue
        claim "$line"
        body() {
            agree "$line"
        }
        check
    done
}

# What must agree at every site, in a job of two whole nodes.
claim_common_lines() {
    claim_lines <<'LINES'
run -l -n2 hostname
run -l -n4 -m cyclic hostname
run -n3 -c2 "$scratch/show" SLURM_NTASKS SLURM_CPUS_PER_TASK SLURM_JOB_NODELIST SLURM_CLUSTER_NAME
LD_LIBRARY_PATH=/a/lib TMPDIR=/tmp PMIX_MCA_x=1 run -n2 "$scratch/show" LD_LIBRARY_PATH TMPDIR PMIX_MCA_x
run -N2 --ntasks-per-node=1 "$scratch/show" LD_LIBRARY_PATH TMPDIR PMIX_MCA_x
LINES
}

# slurm_is_at_least YYMM
slurm_is_at_least() {
    (($(srun --version | tr -dc 0-9 | cut -c1-4) >= $1))
}
