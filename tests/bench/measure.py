"""How the benchmark times a command, and compares launchers."""
import os
import re
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

ROUNDS = int(os.environ.get("BENCH_ROUNDS", 15))
FEW_ROUNDS = min(ROUNDS, 5)
TIMEOUT = 120
# The pxrun on PATH, and perhaps another to compare it with.
PXRUNS = {"pxrun": "pxrun"}
if os.environ.get("BENCH_PEER"):
    PXRUNS["the other pxrun"] = os.environ["BENCH_PEER"]

Trial = Callable[[], float]
own_failures: list[str] = []  # a peer may fail, but pxrun may not


def seconds(script: str, timeout: float = TIMEOUT) -> float:
    """The shell times the script itself, so that its own start does not count."""
    timed = f'set -eo pipefail; start=$EPOCHREALTIME; {{ {script}; }} >/dev/null; echo $start $EPOCHREALTIME'
    done = subprocess.run(["timeout", "-k1", str(timeout), "bash", "-c", timed], check=True, text=True,
                          stdin=subprocess.DEVNULL, capture_output=True)
    start, end = map(float, done.stdout.split())
    return end - start


def output_of(script: str) -> str:
    return subprocess.check_output(["bash", "-c", script], stdin=subprocess.DEVNULL, text=True)


def plain(script: str, timeout: float = TIMEOUT) -> Trial:
    return lambda: seconds(script, timeout)


class Hub:
    """A job has one hub, so two pxruns must take turns."""
    owner = "pxrun"

    @classmethod
    def stop(cls) -> None:
        seconds(f"{cls.owner} --stop")

    @classmethod
    def give_to(cls, pxrun: str) -> None:
        if cls.owner != pxrun:
            cls.stop()
        cls.owner = pxrun


def warm(script: str, pxrun: str = "pxrun", timeout: float = TIMEOUT) -> Trial:
    """After another step on all nodes. The script calls pxrun as $pxrun."""
    def trial() -> float:
        Hub.give_to(pxrun)
        seconds(f"{pxrun} --linger=3600 true")
        return seconds(f"pxrun={pxrun}; {script}", timeout)
    return trial


def first(script: str, pxrun: str = "pxrun") -> Trial:
    """With no agents yet."""
    def trial() -> float:
        Hub.stop()
        Hub.give_to(pxrun)
        return seconds(f"pxrun={pxrun}; {script}")
    return trial


def by_pxruns(how: Callable[[str, str], Trial], script: str) -> dict[str, Trial]:
    return {name: how(script, pxrun) for name, pxrun in PXRUNS.items()}


def compare(title: str, trials: dict[str, Trial], rounds: int = ROUNDS, unit: str = "ms",
            figure: Callable[[float], float] = lambda taken: 1000 * taken) -> None:
    """The launchers take turns, so that a busy moment hits them alike. Ratios are to the first."""
    times: dict[str, list[float]] = {name: [] for name in trials}
    for _ in range(rounds):
        for name, trial in trials.items():
            time.sleep(0.2)  # for the last launcher's daemons to finish tidying up
            try:
                times[name].append(trial())
            except subprocess.CalledProcessError as failure:
                print(f"{name} failed with status {failure.returncode}: {(failure.stderr or '')[:500]}", file=sys.stderr)
                if name.startswith("pxrun"):
                    own_failures.append(title)
    Hub.give_to("pxrun")
    print(f"\n{title}")
    own = next(iter(times.values()))
    for name, taken in times.items():
        if not taken:
            print(f"  {name:<22} always failed")
            continue
        median = statistics.median(taken)
        low, high = sorted((figure(min(taken)), figure(max(taken))))
        failures = f", {rounds - len(taken)} of {rounds} failed" if len(taken) < rounds else ""
        ratio = f"  {median / statistics.median(own):.2f}x the first's time" if own else ""
        print(f"  {name:<22} {figure(median):9.2f} {unit:<8} ({low:.2f} to {high:.2f}{failures}){ratio}", flush=True)


def hub_pid() -> int:
    return int(output_of("pgrep -xo pxrun-hub"))


def agent_pids() -> list[int]:
    return list(map(int, output_of("pgrep -x pxrund").split()))


def status_of(pid: int, field: str, file: str = "status") -> int:
    return int(re.findall(rf"^{field}:\s*(\d+)", Path(f"/proc/{pid}/{file}").read_text(), re.M)[0])


def cpu_seconds(pid: int) -> float:
    """Of the process's first thread."""
    return int(Path(f"/proc/{pid}/schedstat").read_text().split()[0]) / 1e9
