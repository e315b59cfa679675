"""Times pxrun beside the other launchers, inside a job on the test cluster. See `run`."""
import json
import os
import re
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

ROUNDS = int(os.environ.get("BENCH_ROUNDS", 15))
PATIENCE = 120
MPIRUN = "mpirun.openmpi --allow-run-as-root --oversubscribe --bind-to none"
HYDRA = "mpiexec.mpich"
Trial = Callable[[], float]


def seconds(script: str, patience: float = PATIENCE) -> float:
    """The shell times the script itself, so that its own start does not count."""
    timed = f'set -eo pipefail; start=$EPOCHREALTIME; {{ {script}; }} >/dev/null; echo $start $EPOCHREALTIME'
    done = subprocess.run(["timeout", "-k1", str(patience), "bash", "-c", timed], check=True, text=True,
                          stdin=subprocess.DEVNULL, capture_output=True)
    start, end = map(float, done.stdout.split())
    return end - start


def plain(script: str, patience: float = PATIENCE) -> Trial:
    return lambda: seconds(script, patience)


def prepared(preparation: str, script: str) -> Trial:
    def trial() -> float:
        seconds(preparation)
        return seconds(script)
    return trial


def warm(script: str) -> Trial:
    return prepared("pxrun --linger=3600 -N1 -n1 true", script)


def first(script: str) -> Trial:
    return prepared("pxrun --stop", script)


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
                if failure.stderr:
                    print(f"{name} failed: {failure.stderr[:500]}", file=sys.stderr)
    print(f"\n{title}")
    own = statistics.median(next(iter(times.values())))
    for name, taken in times.items():
        if not taken:
            print(f"  {name:<18} always failed")
            continue
        median = statistics.median(taken)
        low, high = sorted((figure(min(taken)), figure(max(taken))))
        failures = f", {rounds - len(taken)} of {rounds} failed" if len(taken) < rounds else ""
        print(f"  {name:<18} {figure(median):9.2f} {unit:<8} ({low:.2f} to {high:.2f}{failures})"
              f"  {median / own:.2f}x pxrun's time", flush=True)


def start_prte() -> str | None:
    """Returns the start of a prun command line."""
    folder = os.environ.get("PRTE_BIN") or os.path.dirname(shutil.which("prte") or "")
    if not Path(folder, "prte").exists():
        print("PRRTE is left out: run `make check-conda` first, or set PRTE_BIN")
        return None
    os.environ.update(PRTE_ALLOW_RUN_AS_ROOT="1", PRTE_ALLOW_RUN_AS_ROOT_CONFIRM="1", SLURM_OVERLAP="1")
    seconds(f"{folder}/prte --daemonize --report-uri uri; until [ -s uri ]; do sleep 0.1; done; sleep 2")
    del os.environ["SLURM_OVERLAP"]
    return f"{folder}/prun --dvm-uri file:uri --bind-to none --map-by :oversubscribe"


def in_flight(count: int, command: str) -> str:
    return f"seq {count} | xargs -P8 -I% {command}"


def output_of(script: str) -> str:
    return subprocess.check_output(["bash", "-c", script], stdin=subprocess.DEVNULL, text=True)


def agent_pid() -> int:
    return int(output_of("pxrun -N1 -n1 sh -c 'ps -o ppid= -p $PPID'"))


def status_of(pid: int, field: str) -> int:
    return int(re.findall(rf"^{field}:\s*(\d+)", Path(f"/proc/{pid}/status").read_text(), re.M)[0])


def report_idle_agent() -> None:
    pid = agent_pid()
    time.sleep(1)
    before = status_of(pid, "voluntary_ctxt_switches")
    time.sleep(65)
    print(f"\nan idle agent: {status_of(pid, 'VmRSS') / 1024:.1f} MB resident, "
          f"{status_of(pid, 'voluntary_ctxt_switches') - before} wake-ups in 65 s")


def allreduce(setting: str = "") -> Trial:
    """Eight ranks on two CPUs. The program times itself, in milliseconds."""
    return lambda: float(output_of(f"{setting} pxrun -Q -N1 -n8 -O taskset -c 0,1 ./mpi time")) / 1000


def small() -> None:
    compare("true, first", {"pxrun": first("pxrun -n8 true"), "srun --mpi=pmix": plain("srun --mpi=pmix -n8 true"),
                            "Hydra": plain(f"{HYDRA} -n 8 true")})
    os.environ["OMPI_MCA_pml"] = "ob1"
    compare("Open MPI hello, warm", {"pxrun": warm("pxrun -n8 ./hello"),
                                     "srun --mpi=pmix": plain("srun --mpi=pmix -n8 ./hello"),
                                     "mpirun": plain(f"{MPIRUN} -n 8 ./hello")})
    compare("an Allreduce of 8 ranks on 2 CPUs",
            {"pxrun": allreduce(), "told to spin": allreduce("OMPI_MCA_mpi_yield_when_idle=0")}, 3)
    one_task = "-N1 -n1 -c1 --exact"
    compare("one-task steps, 8 in flight",
            {"pxrun": warm(in_flight(200, f"pxrun {one_task} true")),
             "srun": plain(in_flight(200, f"srun {one_task} true"))}, 5, "a second", lambda taken: 200 / taken)
    together = "for i in {{1..64}}; do {} " + one_task + " sleep 0.2 & done; wait"
    compare("64 steps of 0.2 s on 8 CPUs (1.6 s at best)",
            {"pxrun": warm(together.format("pxrun")), "srun": plain(together.format("srun"))}, 3, "s", float)
    Path("lines").write_text(("x" * 79 + "\n") * 125000)
    for title, label, hydra_label in (("80-byte lines into a pipe", "", ""), ("the same with -l", "-l", "-prepend-rank")):
        compare(title, {"pxrun": warm(f"pxrun {label} -n8 cat lines | cat"),
                        "srun": plain(f"srun {label} -n8 cat lines | cat"),
                        "Hydra": plain(f"{HYDRA} {hydra_label} -n 8 cat lines | cat")},
                5, "MB/s", lambda taken: 80 / taken)
    report_idle_agent()
    trials = {"pxrun": warm("pxrun -n8 true"), "srun": plain("srun -n8 true"),
              "mpirun": plain(f"{MPIRUN} -n 8 true"), "Hydra": plain(f"{HYDRA} -n 8 true")}
    compare("true, warm", trials)
    # Last, because its daemons hold the job's CPUs against srun.
    if prun := start_prte():
        compare("true, warm, beside a standing PRRTE", {"pxrun": trials["pxrun"], "prun": plain(f"{prun} -n 8 true", 5)})


def large() -> None:
    compare("true, 64 nodes, 1,024 tasks",
            {"pxrun, warm": warm("pxrun -n1024 true"), "pxrun, first": first("pxrun -n1024 true"),
             "srun": plain("srun -n1024 true"), "Hydra": plain(f"{HYDRA} -n 1024 true")}, 5, "s", float)


def many() -> None:
    seconds("pxrun --linger=3600 true")
    daemons = {"hub": int(output_of("pgrep -x pxrun-hub")), "agent": agent_pid()}

    def report(moment: str) -> None:
        time.sleep(1)
        print(f"  {moment:<34}", "; ".join(
            f"{name} {status_of(pid, 'VmRSS') / 1024:5.1f} MB, {len(os.listdir(f'/proc/{pid}/fd'))} descriptors"
            for name, pid in daemons.items()), flush=True)

    print("\none-task steps in one job")
    done = 0
    for total in (1000, 10000, 100000):
        taken = seconds(in_flight(total - done, "pxrun -N1 -n1 -c1 true"), 10 * PATIENCE)
        report(f"after {total} ({(total - done) / taken:.0f} a second)")
        done = total

    holder = subprocess.Popen(["pxrun", "sh", "-c", "echo; cat"], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    assert holder.stdout and holder.stdout.readline()
    waiting = [subprocess.Popen(["pxrun", "-Q", "-N1", "-n1", "-c1", "true"], stdin=subprocess.DEVNULL)
               for _ in range(1000)]
    while len(json.loads(output_of("pxrun --steps=json"))["steps"]) <= len(waiting):
        time.sleep(0.1)
    report("with 1000 clients waiting")
    start = time.monotonic()
    holder.communicate()
    assert all(client.wait() == 0 for client in waiting)
    report(f"after they ran, in {time.monotonic() - start:.1f} s")


def traffic() -> None:
    """What the hub's links carry. With every agent its child, each of those is a leaf's link."""
    nodes = int(os.environ["SLURM_JOB_NUM_NODES"])

    def carried(*command: str) -> list[int]:
        done = subprocess.run(["pxrun", "-v", "-O", *command], stdin=subprocess.DEVNULL, capture_output=True,
                              text=True, check=True)
        return list(map(int, re.findall(r"(\d+) messages and (\d+) bytes", done.stderr)[0]))

    for place, width, links in (("hub", 32, 1), ("leaf", nodes, nodes)):
        seconds("pxrun --stop")
        os.environ["PXRUN_TREE_WIDTH"] = str(width)
        steps = {"first, 1 task": ["-N1", "-n1", "true"], "true, 4 a node": [f"-n{4 * nodes}", "true"],
                 "true, 16 a node": [f"-n{16 * nodes}", "true"], "fences, 4 a node": [f"-n{4 * nodes}", "./pmix", "fence"]}
        totals = [[0, 0]] + [carried(*command) for command in steps.values()]
        costs = {name: [round((after - before) / links) for before, after in zip(*totals[i:i + 2])]
                 for i, name in enumerate(steps)}
        print(f"{nodes:4} nodes, {place:<4} [messages, bytes]: {json.dumps(costs)}", flush=True)


{"small": small, "large": large, "many": many, "traffic": traffic}[sys.argv[1]]()
