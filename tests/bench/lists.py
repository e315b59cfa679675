"""Rows for task lists, on 8 CPUs."""
import contextlib
import os
import shutil
import subprocess
import time
from pathlib import Path

from measure import FEW_ROUNDS, Trial, compare, cpu_seconds, hub_pid, plain, seconds, status_of, warm

CPUS = 8


def short_lines() -> None:
    Path("list").write_text("true\n" * 2000)
    trials = {"pxrun --each": warm("$pxrun -Q --each=list"),
              "xargs, no launcher": plain(f"xargs -P{CPUS} -n1 true <list")}
    tenth_by_srun = plain(f"head -n 200 list | xargs -P{CPUS} -n1 srun -Q -N1 -n1 -c1 --exact")
    trials["srun, 200 of them"] = lambda: 10 * tenth_by_srun()
    if shutil.which("parallel"):
        trials["GNU parallel"] = plain(f"parallel --will-cite -j{CPUS} <list")
    else:
        print("\nGNU parallel is left out: it is not installed")
    compare("2,000 lines of true", trials, FEW_ROUNDS, "a second", lambda taken: 2000 / taken)


def busy_lines() -> None:
    Path("list").write_text("sleep 0.1\n" * 640)
    compare("640 lines of 0.1 s",
            {"pxrun --each": warm("$pxrun -Q --each=list"), "xargs, no launcher": plain(f"xargs -P{CPUS} -L1 env <list")},
            min(FEW_ROUNDS, 3), "% busy", lambda taken: 100 * 640 * 0.1 / CPUS / taken)


def mixed_lines() -> None:
    sizes = [f"-n{tasks} -c1 --mem-per-cpu={memory}" for tasks in range(1, 9) for memory in range(100, 600, 100)]

    def hub_time(count: int) -> Trial:
        def trial() -> float:
            Path("list").write_text("".join(f"{sizes[line * 7 % len(sizes)]} -- true\n" for line in range(count)))
            seconds("pxrun --linger=3600 true")
            before = cpu_seconds(hub_pid())
            seconds("pxrun -Q --each=list", 600)
            return cpu_seconds(hub_pid()) - before
        return trial
    compare(f"the hub's processor time for lines in {len(sizes)} sizes",
            {"500 lines": hub_time(500), "5,000 lines": hub_time(5000)}, min(FEW_ROUNDS, 3))


def million_lines() -> None:
    count = int(os.environ.get("BENCH_LINES", 1000000))
    Path("list").write_text("".join(f"true {line}\n" for line in range(count)))
    seconds("pxrun --stop; pxrun --linger=3600 true")
    command = ["pxrun", "-Q", "--each=list", "--log=list.jsonl", "--resume"]
    start = time.monotonic()
    client = subprocess.Popen(command, stdin=subprocess.DEVNULL)
    hub_sizes, client_size = [], 0
    while client.poll() is None:
        # The client may just have ended, or one hub be making way for the next.
        with contextlib.suppress(OSError, IndexError, subprocess.CalledProcessError):
            client_size = status_of(client.pid, "VmHWM")
            hub_sizes.append(status_of(hub_pid(), "VmRSS") / 1024)
        time.sleep(0.5)
    taken = time.monotonic() - start
    print(f"\n{count:,} lines: status {client.wait()}, {count / taken:.0f} a second\n"
          f"  the hub: {hub_sizes[len(hub_sizes) // 10]:.1f} MB after a tenth, and {max(hub_sizes):.1f} MB at most\n"
          f"  the client: {client_size / 1024:.1f} MB at most\n"
          f"  resuming the finished list: {seconds(' '.join(command)):.2f} s", flush=True)
    Path("list.jsonl").unlink()
