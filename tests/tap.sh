# shellcheck shell=bash
# Claims for tests in bash, reported in the Test Anything Protocol. A test reads:
#
#     #!/bin/bash
#     . "$(dirname "$0")/../tap.sh"
#     in_cluster -N 2 --cpus 4
#     in_job -N2 --exclusive
#
#     claim "each node runs one task"
#     body() {
#         pxrun hostname | sort | is n1 n2
#     }
#     check
#
#     claim "a typo is a usage error"
#     body() {
#         exits 2 pxrun --ntask-per-node=2 true
#         has "did you mean" stderr
#     }
#     check
#
#     finish
#
# To run one by hand, start it in the build folder or name that in BUILD_DIR.
#   ONLY=PATTERN   runs only the claims whose descriptions match
#   VERBOSE=1      traces the claims, and shows the output of those that hold too
#   CLAIM_TIMEOUT  is the seconds that a claim may take
#   TEST_PXRUN     tests this pxrun, such as an installed one
#   TEST_BACKEND   srun has every step go through that back end

source_dir=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
export BUILD_DIR=${BUILD_DIR:-$PWD}
claim_timeout=${CLAIM_TIMEOUT:-60} # for one claim, write `claim_timeout=300 claim ...`
tap_script=$(realpath "$0")
tap_description='' # of the claim that is yet to be checked
tap_claims=0
tap_failures=0

# in_cluster and in_job start the script again, and it keeps what the first start made.
if [[ ${TAP_SCRIPT:-} != "$tap_script" ]]; then
    unset "${!SLURM_@}" "${!SRUN_@}" "${!SALLOC_@}" "${!SBATCH_@}" "${!PXRUN_@}" "${!TAP_@}"
    [[ -z ${TEST_BACKEND:-} ]] || export PXRUN_BACKEND=$TEST_BACKEND
    tap_pxrun=${TEST_PXRUN:-$BUILD_DIR/launcher/pxrun}
    if [[ ! -x $tap_pxrun ]]; then
        echo "Bail out! $tap_pxrun is missing: run make, and set BUILD_DIR to the build folder"
        exit 1
    fi
    BUILD_DIR=$(realpath "$BUILD_DIR")
    PATH=$(realpath "$(dirname "$tap_pxrun")"):$PATH:/usr/sbin
    TAP_SCRATCH=$(mktemp -d --tmpdir px-test.XXXXXX)
    export TAP_SCRIPT=$tap_script TAP_SCRATCH PXRUN_CONF=/dev/null LC_ALL=C
    export XDG_STATE_HOME=$TAP_SCRATCH/state
    trap 'rm -rf "$TAP_SCRATCH"' EXIT
    chmod 755 "$TAP_SCRATCH"
fi

# A folder for what several claims use. All nodes of the test cluster see it.
scratch=$TAP_SCRATCH
cd "$scratch" || exit

## What a whole script needs

# skip_all REASON: ends the script. CI provides everything, so there it is a failure.
skip_all() {
    if [[ ${CI:-} == true ]]; then
        printf 'not ok 1 - %s\n1..1\n' "$1"
        exit 1
    fi
    echo "1..0 # SKIP $1"
    exit 0
}

# needs COMMAND...: skips the script unless all are installed.
needs() {
    local command
    for command; do
        command -v "$command" >/dev/null || skip_all "$command is not installed"
    done
}

# in_cluster [OPTION...]: runs the script on the login node of a new tests/cluster.
in_cluster() {
    [[ -z ${TAP_IN_CLUSTER:-} ]] || return 0
    local obstacle
    obstacle=$("$source_dir/tests/cluster" --check "$@" 2>&1) || skip_all "$obstacle"
    TAP_IN_CLUSTER=1 "$source_dir/tests/cluster" "$@" -- "$BASH" "$tap_script"
    exit
}

# in_job [OPTION...]: after in_cluster, runs the script under salloc with these options.
in_job() {
    [[ -z ${TAP_IN_JOB:-} ]] || return 0
    TAP_IN_JOB=1 salloc --quiet "$@" "$BASH" "$tap_script" </dev/null
    exit
}

# write_script FILE FUNCTION [ARGUMENT...]: makes a program of the function, for a task or for PATH.
# It gets these arguments before its own, and sees no other function or unexported variable.
write_script() {
    local file=$1 function=$2 definition
    shift 2
    definition=$(declare -f "$function") || tap_bail_out "there is no function $function"
    mkdir -p "$(dirname "$file")"
    printf '%s\n' '#!/bin/bash' "$definition" "$function ${*@Q} \"\$@\"" >"$file"
    chmod +x "$file"
}

## Claims

# claim DESCRIPTION: names what the function `body`, defined next, will show. `check` then runs it.
claim() {
    tap_refuse_unchecked_claim
    unset -f body
    tap_description=$1
    tap_timeout=$claim_timeout
}

# The claim holds if every command of its body succeeds, in every part of a pipeline. Bash exempts
# `! COMMAND` and the left of `&&`, so write `not COMMAND` and separate lines. The body runs in a
# subshell, in an empty folder, with no input.
check() {
    [[ -n $tap_description ]] || tap_bail_out "line ${BASH_LINENO[0]} checks no claim"
    [[ ! $tap_description =~ ${ONLY:-.*} ]] || tap_run_claim
    tap_description=
}

tap_bail_out() {
    echo "Bail out! $1"
    exit 1
}

tap_refuse_unchecked_claim() {
    [[ -z $tap_description ]] || tap_bail_out "no \`check\` follows the claim: $tap_description"
}

tap_run_claim() {
    local tap_folder=$scratch/claim-$((++tap_claims)) tap_status
    mkdir "$tap_folder" "$tap_folder.waits"
    # In a condition, bash would ignore errexit throughout the body.
    tap_run_with_timeout
    tap_status=$?
    if ((tap_status != 0)); then
        tap_failures=$((tap_failures + 1))
        printf 'not '
    fi
    echo "ok $tap_claims - ${tap_description//#/\\#}"
    if ((tap_status != 0)) || [[ -n ${VERBOSE:-} ]]; then
        tail -n 200 "$tap_folder.log" | cut -c -1000 | awk '{ print "#   " $0 }'
    fi
}

# The body gets a process group of its own, so that whatever it leaves running can be ended.
tap_run_with_timeout() {
    local tap_runner tap_watchdog tap_status=0
    set -m
    tap_run_body </dev/null >>"$tap_folder.log" 2>&1 9>&1 &
    tap_runner=$!
    {
        sleep "$tap_timeout"
        echo "timed out after $tap_timeout s"
        tap_show_waits
        kill -KILL -- "-$tap_runner"
    } </dev/null >>"$tap_folder.log" 2>&1 &
    tap_watchdog=$!
    set +m
    disown "$tap_watchdog"
    wait "$tap_runner" 2>/dev/null || tap_status=$?
    kill -KILL -- "-$tap_watchdog" "-$tap_runner" 2>/dev/null
    return "$tap_status"
}

tap_run_body() {
    cd "$tap_folder" || exit
    export TAP_WAITS=$tap_folder.waits
    set +m -o errexit -o errtrace -o nounset -o pipefail
    shopt -s inherit_errexit
    trap 'tap_show_failure "$?"' ERR
    [[ -z ${VERBOSE:-} ]] || { BASH_XTRACEFD=9 && set -x; }
    body
}

tap_show_failure() {
    echo "${BASH_SOURCE[1]##*/}:${BASH_LINENO[0]}: status $1 from: $BASH_COMMAND" >&9
}

# What each unfinished `eventually` waits for, and what its last try said.
tap_show_waits() {
    local wait
    for wait in "$tap_folder.waits"/*.command; do
        [[ -e $wait ]] || continue
        cat "$wait"
        tail -n 40 "${wait%.command}.error"
    done
}

# skip DESCRIPTION REASON: stands for a claim that this machine cannot try.
skip() {
    echo "ok $((++tap_claims)) - $1 # SKIP $2"
}

# The last line of every script.
finish() {
    tap_refuse_unchecked_claim
    echo "1..$tap_claims"
    exit $((tap_failures > 0))
}

## For the bodies of claims

# exits STATUS COMMAND...: leaves the command's output in the files stdout and stderr.
exits() {
    local expected=$1 status=0
    shift
    "$@" >stdout 2>stderr || status=$?
    ((status == expected)) && return 0
    echo "expected status $expected, not $status, from: $*"
    tail -n 40 stdout stderr
    return 1
} >&2

# not COMMAND...: any failure will do, even a typo. Prefer `exits`, with a look at the message.
not() {
    "$@" || return 0
    echo "succeeded, but should not: $*" >&2
    return 1
}

# ends STATUS PID...: waits for background commands. A plain `wait` would drop their statuses.
ends() {
    local expected=$1 pid status
    : "${2:?ends needs a process}"
    for pid in "${@:2}"; do
        status=0
        wait "$pid" || status=$?
        if ((status != expected)); then
            echo "expected status $expected, not $status, from process $pid" >&2
            return 1
        fi
    done
}

# is [LINE...]: standard input is exactly these lines.
# shellcheck disable=SC2120 # some scripts only ever expect no lines
is() {
    # In a subshell, or the process substitution would change the caller's $!.
    (diff -u --label expected <(((!$#)) || printf '%s\n' "$@") --label got - >&2)
}

# has PATTERN [FILE]: a line of the file, or of standard input, matches the extended pattern.
has() {
    local text
    text=$(cat "${2:--}") || return
    grep -Eq -- "$1" <<<"$text" && return 0
    printf 'no line matches /%s/ in:\n%s\n' "$1" "$text" >&2
    return 1
}

# lacks PATTERN [FILE]: no line does.
lacks() {
    local text
    text=$(cat "${2:--}") || return
    grep -E -- "$1" <<<"$text" >&2 || return $(($? != 1))
    echo "these lines should not match /$1/" >&2
    return 1
}

# eventually COMMAND...: tries until it succeeds. If the claim's time runs out first, the report
# has the command and what its last try wrote to standard error.
eventually() {
    local tap_wait=$TAP_WAITS/$BASHPID.${#FUNCNAME[@]}
    : >"$tap_wait.error"
    echo "${BASH_SOURCE[1]##*/}:${BASH_LINENO[0]}: still waiting for: $*" >"$tap_wait.command"
    until "$@" 2>"$tap_wait.trying"; do
        mv "$tap_wait.trying" "$tap_wait.error"
        sleep 0.05
    done
    rm "$tap_wait.command"
}
