# shellcheck shell=bash
# What the tests of the srun back end share. Source it in place of tap.sh.
# shellcheck source=tests/lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/../lib.sh"

# Builds container.c, and leaves the plugstack.conf that loads it in $scratch.
build_plugin() {
    [[ ! -e $scratch/plugstack.conf ]] || return 0
    cc -D_GNU_SOURCE -shared -fPIC ${RIG_SLURM:+-I"$RIG_SLURM/include"} -o "$scratch/jail.so" \
        "$source_dir/tests/backend/container.c" || skip_all "cannot build a SPANK plugin (libslurm-dev)"
    echo "required $scratch/jail.so" >"$scratch/plugstack.conf"
}

# The folder with all of pxrun's programs, which a container would not have.
prefix=$(realpath "$(dirname "$(command -v pxrun)")/..")
export prefix

# alike ARGUMENT...: both back ends give the same lines, in any order, and there are some.
alike() {
    pxrun --backend=agents "$@" | sort >agents
    pxrun --backend=srun "$@" | sort >srun
    diff -u agents srun
    has . srun
}

# Prints where a rank is and what it has, as the kernel and its variables say.
describe_rank() {
    echo "$SLURM_PROCID $(hostname) $(grep Cpus_allowed_list /proc/self/status | cut -f2)" \
        "$(head -n1 /proc/self/numa_maps | cut -d' ' -f2) gpus=${CUDA_VISIBLE_DEVICES-}"
}
write_script "$scratch/describe" describe_rank

# The names of the steps that Slurm has, but for the agents'.
slurm_steps_are() {
    squeue -hs -o %j | { grep -vx pxrund || true; } | is "$@"
}

slurm_step_named() {
    squeue -hs -o '%i %j' | awk -v name="$1" '$2 == name { print $1 }' | grep .
}
