"""Rows that time pxrun beside the other launchers."""
import json
import os
import shutil
import subprocess
import time
from pathlib import Path

from measure import (FEW_ROUNDS, TIMEOUT, Trial, agent_pids, by_pxruns, compare, first, hub_pid, output_of, plain,
                     seconds, status_of, warm)

MPIRUN = "mpirun.openmpi --allow-run-as-root --oversubscribe --bind-to none"
HYDRA = "mpiexec.mpich"
ONE_TASK = "-N1 -n1 -c1 --exact"


def in_flight(count: int, command: str) -> str:
    return f"seq {count} | xargs -P8 -I% {command}"


def true_warm() -> None:
    compare("true, warm", by_pxruns(warm, "$pxrun -n8 true") | {
        "srun": plain("srun -n8 true"), "mpirun": plain(f"{MPIRUN} -n 8 true"), "Hydra": plain(f"{HYDRA} -n 8 true")})


def true_first() -> None:
    compare("true, first", by_pxruns(first, "$pxrun -n8 true") | {
        "srun --mpi=pmix": plain("srun --mpi=pmix -n8 true"), "Hydra": plain(f"{HYDRA} -n 8 true")})


def hello() -> None:
    compare("Open MPI hello, warm", by_pxruns(warm, "$pxrun -n8 ./hello") | {
        "srun --mpi=pmix": plain("srun --mpi=pmix -n8 ./hello"), "mpirun": plain(f"{MPIRUN} -n 8 ./hello")})


def allreduce() -> None:
    def trial(setting: str) -> Trial:
        """The program times itself, in milliseconds."""
        return lambda: float(output_of(f"{setting} pxrun -Q -N1 -n8 -O taskset -c 0,1 ./mpi time")) / 1000
    compare("an Allreduce of 8 ranks on 2 CPUs",
            {"pxrun": trial(""), "told to spin": trial("OMPI_MCA_mpi_yield_when_idle=0")}, min(FEW_ROUNDS, 3))


def one_task_steps() -> None:
    compare("one-task steps, 8 in flight",
            by_pxruns(warm, in_flight(200, f"$pxrun {ONE_TASK} true")) | {
                "srun": plain(in_flight(200, f"srun {ONE_TASK} true"))},
            FEW_ROUNDS, "a second", lambda taken: 200 / taken)


def queued_steps() -> None:
    def together(launcher: str) -> str:
        return f"for i in {{1..64}}; do {launcher} {ONE_TASK} sleep 0.2 & done; wait"
    compare("64 steps of 0.2 s on 8 CPUs (1.6 s at best)",
            by_pxruns(warm, together("$pxrun")) | {"srun": plain(together("srun"))}, min(FEW_ROUNDS, 3), "s", float)


def compare_output(title: str, label: str, hydra_label: str) -> None:
    Path("lines").write_text(("x" * 79 + "\n") * 125000)
    compare(title, by_pxruns(warm, f"$pxrun {label} -n8 cat lines | cat") | {
        "srun": plain(f"srun {label} -n8 cat lines | cat"), "Hydra": plain(f"{HYDRA} {hydra_label} -n 8 cat lines | cat")},
        FEW_ROUNDS, "MB/s", lambda taken: 80 / taken)


def output() -> None:
    compare_output("80-byte lines into a pipe", "", "")


def labelled_output() -> None:
    compare_output("80-byte lines into a pipe, with -l", "-l", "-prepend-rank")


def srun_backend() -> None:
    compare("true through the srun back end, warm",
            {"srun": plain("srun -n8 true"), "pxrun --backend=srun": warm("$pxrun --backend=srun -n8 true")})


def records() -> None:
    def hundred(options: str) -> Trial:
        return warm(f"for i in {{1..100}}; do $pxrun {options} -n8 true; done")
    compare("what records add to true, warm", {"--log=none": hundred("--log=none"), "records": hundred("")},
            figure=lambda taken: 10 * taken)


def idle_agent() -> None:
    seconds("pxrun --linger=3600 -n8 ./hello")
    time.sleep(20)  # its parent asks once more whether it has steps
    pid = agent_pids()[0]
    before = status_of(pid, "voluntary_ctxt_switches")
    time.sleep(65)
    print(f"\nan idle agent: {status_of(pid, 'VmRSS') / 1024:.1f} MB resident, "
          f"{status_of(pid, 'voluntary_ctxt_switches') - before} wake-ups in 65 s")


def prrte() -> None:
    folder = os.environ.get("PRTE_BIN") or os.path.dirname(shutil.which("prte") or "")
    if not Path(folder, "prte").exists():
        print("\nPRRTE is left out: run `make check-conda` first, or set PRTE_BIN")
        return
    os.environ.update(PRTE_ALLOW_RUN_AS_ROOT="1", PRTE_ALLOW_RUN_AS_ROOT_CONFIRM="1")
    seconds(f"SLURM_OVERLAP=1 {folder}/prte --daemonize --report-uri uri; until [ -s uri ]; do sleep 0.1; done; sleep 2")
    prun = f"{folder}/prun --dvm-uri file:uri --bind-to none --map-by :oversubscribe"
    compare("true, warm, beside a standing PRRTE", {"pxrun": warm("$pxrun -n8 true"), "prun": plain(f"{prun} -n 8 true", 5)})


def wide() -> None:
    compare("true, 64 nodes, 1,024 tasks, warm",
            by_pxruns(warm, "$pxrun -n1024 true") | {"srun": plain("srun -n1024 true")}, FEW_ROUNDS, "s", float)
    compare("true, 64 nodes, 1,024 tasks, first",
            by_pxruns(first, "$pxrun -n1024 true") | {"Hydra": plain(f"{HYDRA} -n 1024 true")}, FEW_ROUNDS, "s", float)


def long_job() -> None:
    seconds("pxrun --stop; pxrun --linger=3600 true")
    daemons = {"hub": hub_pid(), "agent": agent_pids()[0]}

    def report(moment: str) -> None:
        time.sleep(1)
        print(f"  {moment:<34}", "; ".join(
            f"{name} {status_of(pid, 'VmRSS') / 1024:5.1f} MB, {len(os.listdir(f'/proc/{pid}/fd'))} descriptors"
            for name, pid in daemons.items()), flush=True)

    print("\none-task steps in one job")
    done = 0
    for total in (1000, 10000, 100000):
        taken = seconds(in_flight(total - done, "pxrun -N1 -n1 -c1 true"), 10 * TIMEOUT)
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
