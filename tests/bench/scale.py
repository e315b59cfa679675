"""Rows for fences, and for more agents than the test cluster has nodes."""
import os
import re
import statistics
import subprocess
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from measure import FEW_ROUNDS, PXRUNS, Hub, Trial, agent_pids, compare, cpu_seconds, hub_pid, output_of, seconds, status_of


def limited_fence() -> None:
    """Each rank times the fence itself, and the slowest counts."""
    nodes, megabits, size = int(os.environ["SLURM_JOB_NUM_NODES"]), 100, 512 << 10
    limit = f"root tbf rate {megabits}mbit burst 64kb latency 200ms"
    seconds(f"tc qdisc add dev br0 {limit}")
    for node in range(1, nodes + 1):
        seconds(f"tc qdisc add dev v{node} {limit}; on n{node} tc qdisc add dev eth0 {limit}")

    def fence(launcher: str, is_pxrun: bool) -> Trial:
        def trial() -> float:
            if is_pxrun:
                Hub.give_to(launcher)
            return max(map(float, output_of(f"{launcher} -n{nodes} ./fences timed {size}").split()))
        return trial
    floor = (nodes - 1) * size * 8 / megabits / 1e6
    compare(f"a fence of {nodes} nodes x {size >> 10} KiB on links of {megabits} Mb/s ({floor:.2f} s at best)",
            {name: fence(pxrun, True) for name, pxrun in PXRUNS.items()} | {
                "srun --mpi=pmix": fence("srun --mpi=pmix", False)}, FEW_ROUNDS, "s", float)


@contextmanager
def loopback_agents(count: int) -> Iterator[dict[str, str]]:
    """Real agents, all on this host, which an ssh that goes nowhere has started. Without a job they do not
    linger, so a step holds them. Gives the environment of its task, in which pxrun starts further steps."""
    Path("bin").mkdir(exist_ok=True)
    Path("bin/ssh").write_text('#!/bin/sh\nfor command; do :; done\nunset SSH_CONNECTION\neval "exec $command"\n')
    Path("bin/ssh").chmod(0o755)
    # As on the test cluster. To read this machine's PCI bus 2,000 times would take longer than all else.
    seconds("lstopo-no-graphics -f -i 'package:1 [numa] core:2 pu:1' node.xml")
    task = "[ $SLURM_PROCID != 0 ] || { env -0 >variables; echo; exec cat; }"
    holder = subprocess.Popen(["pxrun", "-Q", "--bootstrap=ssh", "--start-timeout=1800", f"-wn[1-{count}]", f"-n{count}",
                               "--overlap", "-i0", "sh", "-c", task], stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                              env=os.environ | {"PATH": f"{Path('bin').absolute()}:{os.environ['PATH']}",
                                                "HWLOC_XMLFILE": str(Path("node.xml").absolute())})
    assert holder.stdout and holder.stdout.readline()
    yield dict(entry.split("=", 1) for entry in Path("variables").read_text().split("\0")[:-1])
    holder.communicate()
    while subprocess.run(["pgrep", "^pxrun"], stdout=subprocess.DEVNULL).returncode == 0:
        time.sleep(0.2)


class Totals(NamedTuple):
    seconds: float
    hub_messages: float
    hub_kb: float
    hub_cpu_ms: float
    agents_cpu_seconds: float
    loopback_mb: float


def loopback_bytes() -> int:
    return int(re.findall(r"lo:\s*(\d+)", Path("/proc/net/dev").read_text())[0])


def run_step(environment: dict[str, str], *command: str) -> Totals:
    """Returns what has been spent since the agents were started."""
    said = subprocess.run(["pxrun", "-v", "--overlap", *command], env=environment, stdin=subprocess.DEVNULL,
                          capture_output=True, text=True)
    now = time.monotonic()
    assert said.returncode == 0, [line for line in said.stderr.splitlines() if "note:" not in line][:20]
    messages, size = map(int, re.findall(r"(\d+) messages and (\d+) bytes", said.stderr)[0])
    return Totals(now, messages, size / 1e3, 1e3 * cpu_seconds(hub_pid()), sum(map(cpu_seconds, agent_pids())),
                  loopback_bytes() / 1e6)


def show(what: str, before: Totals, after: Totals) -> None:
    print(f"  {what:<28}", *(f"{end - start:{len(name)}.2f}" for name, start, end in zip(Totals._fields, before, after)),
          sep="  ", flush=True)


def many_agents() -> None:
    """The ranks speak PMI-2, which takes the same way. libpmix would need 12 MB for each of 2,000 nodes."""
    for count in map(int, os.environ.get("BENCH_AGENTS", "200 2000").split()):
        print(f"\n{f'{count} agents, one task each':<30}", *Totals._fields, sep="  ", flush=True)
        totals = Totals(time.monotonic(), 0, 0, 0, 0, loopback_bytes() / 1e6)
        everywhere = (f"-N{count}", f"-n{count}")
        steps = {"starting, and a first step": ("-N1", "-n1", "true"),
                 "true": (*everywhere, "true"),
                 "a fence, 100 B a rank": (*everywhere, "./pmi2", "give", "100"),
                 "a fence, 1 kB a rank": (*everywhere, "./pmi2", "give", "1000")}
        with loopback_agents(count) as environment:
            for what, command in steps.items():
                before = totals if command[0] == "-N1" else totals._replace(seconds=time.monotonic())
                totals = run_step(environment, *command)
                show(what, before, totals)
            sizes = [status_of(pid, "RssAnon") / 1024 for pid in agent_pids()]
            print(f"  memory of their own: the hub {status_of(hub_pid(), 'RssAnon') / 1024:.1f} MB; "
                  f"an agent {statistics.median(sizes):.1f} MB, and {max(sizes):.1f} MB at most", flush=True)


def shared_memory_mib() -> float:
    """Of the whole machine. A fence's data is in a file in memory, which no process's size shows."""
    return int(re.findall(r"Shmem:\s*(\d+)", Path("/proc/meminfo").read_text())[0]) / 1024


def large_fence() -> None:
    count, size = 4, int(os.environ.get("BENCH_FENCE_MIB", 64)) << 20
    with loopback_agents(count) as environment:
        before = run_step(environment, f"-n{count}", "./fences", "in-a-row", "1")
        at_rest = peak = shared_memory_mib()
        with ThreadPoolExecutor() as pool:
            running = pool.submit(run_step, environment, f"-n{count}", "./fences", "timed", str(size))
            while not running.done():
                peak = max(peak, shared_memory_mib())
                time.sleep(0.01)
        after = running.result()
        agent_mib = max(status_of(pid, "VmHWM") for pid in agent_pids()) / 1024
    cpu = (after.agents_cpu_seconds - before.agents_cpu_seconds) / count
    print(f"\na fence of {count} agents x {size >> 20} MiB: an agent spends {cpu / (count * size / 1e9):.2f} s of "
          f"processor time for each GB; the hub's links carry {after.hub_kb - before.hub_kb:.0f} kB\n"
          f"  of its {count * size >> 20} MiB, a node's shared buffer holds {(peak - at_rest) / count:.0f} MiB at most, "
          f"and an agent is {agent_mib:.0f} MiB at most")
