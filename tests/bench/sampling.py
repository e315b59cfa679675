"""Rows for what it costs to watch a step's usage."""
import os
import subprocess
import time
from pathlib import Path

from measure import output_of
from scale import loopback_agents, run_step

RANKS, THREADS = 128, 4
SECONDS = int(os.environ.get("BENCH_SAMPLING_SECONDS", 120))


def all_threads_seconds(pid: int) -> float:
    return sum(int(file.read_text().split()[0]) for file in Path(f"/proc/{pid}/task").glob("*/schedstat")) / 1e9


def server_load(*options: str) -> float:
    """The step server's share of a core. The ranks' threads sleep, which makes them no cheaper to read."""
    subprocess.run(["pxrun", "--stop"], check=True)
    step = subprocess.Popen(["pxrun", "-Q", "-N1", f"-n{RANKS}", "-O", *options, "./spinners", "0", str(THREADS - 1),
                             str(SECONDS + 30)], stdin=subprocess.DEVNULL)
    while int(output_of("pgrep -cx spinners || true")) < RANKS:
        time.sleep(0.1)
    server = int(output_of("pgrep -x pxrund-step"))
    before = all_threads_seconds(server)
    time.sleep(SECONDS)
    used = all_threads_seconds(server) - before
    step.terminate()
    step.wait()
    return used / SECONDS


def full_node() -> None:
    print(f"\nsampling {RANKS} ranks of {THREADS} threads: {100 * server_load():.3f}% of a core over {SECONDS} s")

    threads = output_of("pxrun --stop; pxrun -N1 -n1 sh -c 'sleep 0.8; ls /proc/$PPID/task'").split()
    print(f"  after 0.8 s the step server has {len(threads)} thread; a second would be the sampler's", flush=True)


def hub_traffic() -> None:
    """What a step of 20 s adds to one that ends at once."""
    print("\nthe hub's messages and bytes for the usage of a step of 20 s, in a tree of width 32")
    for agents in (32, 128):
        with loopback_agents(agents) as environment:
            for ranks in (agents, 8 * agents):
                line = (f"-N{agents}", f"-n{ranks}", "-O", "sleep")
                start, short, long = (run_step(environment, *line, seconds) for seconds in ("0", "0", "20"))
                messages = long.hub_messages - 2 * short.hub_messages + start.hub_messages
                kb = long.hub_kb - 2 * short.hub_kb + start.hub_kb
                print(f"  {agents:4} agents, {ranks:5} ranks: {messages:5.0f} messages, {kb:5.0f} kB", flush=True)
