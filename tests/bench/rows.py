"""The rows of the benchmark, and the cluster that each needs. See `run`.

usage: rows.py [ROW...]          runs those rows, or all. A ROW may be a pattern such as 'each-*'.
       rows.py --here ROW...     runs them in the job that this is in.
"""
import fnmatch
import itertools
import os
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

import full_nodes
import launchers
import lists
import measure
import sampling
import scale
import survival

HERE = Path(__file__).resolve().parent


def in_job(nodes: int, cpus: int, *options: str) -> list[str]:
    return [str(HERE.parent / "cluster"), "-N", str(nodes), "--cpus", str(cpus), "--",
            "salloc", "-Q", f"-N{nodes}", "--exclusive", *options]


SMALL = in_job(4, 2)
WITH_SPARES = in_job(6, 2, "--no-kill")
# A network and processes of its own, under a shell that reaps orphans.
LOOPBACK = ["unshare", "--net", "--pid", "--fork", "--kill-child", "--mount-proc",
            "bash", "-c", 'ip link set lo up && "$@"; exit', "bash"]

# Neighbours with the same cluster share it.
ROWS: dict[str, tuple[list[str], Callable[[], None]]] = {
    "warm": (SMALL, launchers.true_warm),
    "first": (SMALL, launchers.true_first),
    "hello": (SMALL, launchers.hello),
    "allreduce": (SMALL, launchers.allreduce),
    "steps": (SMALL, launchers.one_task_steps),
    "queued": (SMALL, launchers.queued_steps),
    "output": (SMALL, launchers.output),
    "output-labelled": (SMALL, launchers.labelled_output),
    "backend": (SMALL, launchers.srun_backend),
    "records": (SMALL, launchers.records),
    "each-short": (SMALL, lists.short_lines),
    "each-busy": (SMALL, lists.busy_lines),
    "each-mixed": (SMALL, lists.mixed_lines),
    "each-million": (SMALL, lists.million_lines),
    "long-job": (SMALL, launchers.long_job),
    "idle": (SMALL, launchers.idle_agent),
    "sampling": (SMALL, sampling.full_node),
    "prrte": (SMALL, launchers.prrte),  # the last there, since its daemons hold the job's CPUs
    "survive-restart": (WITH_SPARES, survival.restart),
    "survive-watchdog": (WITH_SPARES, survival.watchdog),
    "survive-silence": (WITH_SPARES, survival.silent_node),
    "survive-faults": (WITH_SPARES, survival.random_faults),
    "wide": (in_job(64, 16), launchers.wide),
    **{f"full-{nodes}x{ranks}-{name}": (in_job(nodes, ranks), row)
       for nodes, ranks in ((8, 32), (2, 128)) for name, row in full_nodes.ROWS.items()},
    "fence-limited": (in_job(16, 1), scale.limited_fence),
    "fence-large": (LOOPBACK, scale.large_fence),
    "sampling-traffic": (LOOPBACK, sampling.hub_traffic),
    "agents": (LOOPBACK, scale.many_agents),
}


def choose(patterns: list[str]) -> list[str]:
    for pattern in patterns:
        if not fnmatch.filter(ROWS, pattern):
            sys.exit(f"no row is named {pattern}; there are: {' '.join(ROWS)}")
    return [name for name in ROWS if any(fnmatch.fnmatch(name, pattern) for pattern in patterns)]


def main(arguments: list[str]) -> int:
    if arguments[:1] == ["--here"]:
        for name in arguments[1:]:
            ROWS[name][1]()
        return 1 if measure.own_failures else 0
    status = 0
    for cluster, names in itertools.groupby(choose(arguments or ["*"]), lambda name: ROWS[name][0]):
        command = [*cluster, sys.executable, "-uB", __file__, "--here", *names]
        status |= subprocess.run(command, env=os.environ | {"RIG_WAIT": "600"}).returncode != 0
    return status


sys.exit(main(sys.argv[1:]))
