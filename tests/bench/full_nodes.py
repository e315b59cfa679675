"""Rows in which MPI and PMIx programs start on nodes that are full of ranks."""
import os
import statistics
import subprocess
import time
from pathlib import Path

from measure import FEW_ROUNDS, PXRUNS, Hub, Trial, compare, output_of, seconds, status_of

ROUNDS = min(FEW_ROUNDS, 3)
TIMEOUT = 300
# The nodes share two cores and have no fabric. Every launcher's ranks get the same settings.
SETTINGS = {"OMPI_MCA_mpi_yield_when_idle": "1", "OMPI_MCA_osc": "^ucx", "OMPI_MCA_coll": "^ucc,hcoll",
            "MPIR_CVAR_ENABLE_HEAVY_YIELD": "1", "MPIR_CVAR_CH4_NETMOD": "ofi", "FI_PROVIDER": "tcp",
            "PMIX_MCA_psec": "native", "SLURM_OVERLAP": "1",
            "OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}
CONDA_ENVS = Path(os.environ.get("CONDA_ENVS", "/nonexistent"))
SRUN = {"srun --mpi=pmix": "srun --mpi=pmix"}
MPIRUN_4 = {"mpirun 4": "mpirun.openmpi --bind-to none"}
MPIRUN_5 = {"mpirun 5": f"{CONDA_ENVS}/openmpi/bin/mpirun --bind-to none"}


def node_count() -> int:
    return int(os.environ["SLURM_JOB_NUM_NODES"])


def rank_count() -> int:
    return node_count() * int(os.environ["SLURM_JOB_CPUS_PER_NODE"].partition("(")[0])


def shape() -> str:
    return f"{node_count()} nodes of {rank_count() // node_count()} ranks"


def processes() -> list[Path]:
    return [path for path in Path("/proc").iterdir() if path.name.isdigit()]


def cluster_cpu_seconds() -> float:
    """The cluster has a PID namespace of its own. Processes that have ended count in their parents."""
    ticks = 0
    for process in processes():
        try:
            ticks += sum(map(int, (process / "stat").read_text().rpartition(")")[2].split()[11:15]))
        except (FileNotFoundError, ProcessLookupError):
            pass
    return ticks / os.sysconf("SC_CLK_TCK")


def prepare(launcher: str) -> None:
    os.environ.update(SETTINGS)
    if launcher in PXRUNS.values():
        Hub.give_to(launcher)
        seconds(f"{launcher} --linger=3600 true")


def race(title: str, program: str, peers: dict[str, str]) -> None:
    """Beside the time it gives the CPU time of the ranks, and that of all else, which is the launcher."""
    launchers = PXRUNS | peers
    spent: dict[str, list[tuple[float, float]]] = {name: [] for name in launchers}

    def trial(name: str) -> Trial:
        def run() -> float:
            prepare(launchers[name])
            Path("cpu").write_text("")
            before = cluster_cpu_seconds()
            taken = seconds(f"{launchers[name]} -n {rank_count()} ./metered cpu {program}", TIMEOUT)
            time.sleep(0.5)  # for its daemons to end
            ranks = sum(map(float, Path("cpu").read_text().split()))
            spent[name].append((cluster_cpu_seconds() - before - ranks, ranks))
            return taken
        return run

    compare(f"{title}, {shape()}", {name: trial(name) for name in launchers}, ROUNDS, "s", float)
    for name, times in spent.items():
        if times:
            own, ranks = map(statistics.median, zip(*times))
            print(f"  {name:<22} {own:9.2f} s of CPU time, and its ranks {ranks:.2f} s")


def own_launcher() -> dict[str, str]:
    """Of the libpmix that pxrun is built with, which the plain clients are linked to as well."""
    is_old = output_of("pxrun -n1 printenv PMIX_VERSION").startswith("4")
    return MPIRUN_4 if is_old else MPIRUN_5 if (CONDA_ENVS / "openmpi").exists() else {}


def has_program(name: str) -> bool:
    if not Path(name).exists():
        print(f"\n{name} is left out: run `make check-conda` first, or set CONDA_ENVS")
    return Path(name).exists()


def wire_up() -> None:
    race("each rank reads every rank's 200 bytes", "./wire_up 1 200", SRUN | own_launcher())


def open_mpi_4() -> None:
    race("Open MPI 4 starts, reduces and ends", "env OMPI_MCA_btl=self,vader,tcp ./hello", SRUN | MPIRUN_4)


def open_mpi_5() -> None:
    if has_program("hello-openmpi"):
        race("Open MPI 5 starts, reduces and ends", "env OMPI_MCA_btl=self,sm,tcp ./hello-openmpi", SRUN | MPIRUN_5)


def mpich() -> None:
    if has_program("hello-mpich"):
        race("MPICH 5 starts, reduces and ends", "./hello-mpich",
             {"srun --mpi=pmi2": "srun --mpi=pmi2", "Hydra": f"{CONDA_ENVS}/mpich/bin/mpiexec"})


def megabytes_on(node: str) -> float:
    """The sum of its processes' shares of all that they have mapped, which includes libpmix's stores."""
    host = output_of(f"on {node} readlink /proc/self/ns/uts").strip()
    kilobytes = 0
    for process in processes():
        try:
            if os.readlink(process / "ns/uts") == host and (process / "comm").read_text() != "slurmd\n":
                kilobytes += status_of(int(process.name), "Pss", "smaps_rollup")
        except (FileNotFoundError, ProcessLookupError, IndexError):
            pass
    return kilobytes / 1024


def memory() -> None:
    def trial(launcher: str) -> Trial:
        def run() -> float:
            Hub.stop()  # idle agents are not the peers' to pay for
            prepare(launcher)
            Path("ready").write_text("")
            command = f"{launcher} -n {rank_count()} ./wire_up {4096 // rank_count()} 1000 ready"
            with subprocess.Popen(["timeout", "-k1", str(TIMEOUT), *command.split()], stdin=subprocess.DEVNULL) as step:
                while step.poll() is None and Path("ready").stat().st_size < rank_count():
                    time.sleep(0.1)
                megabytes = megabytes_on("n2")
                Path("ready").unlink()
            if step.returncode != 0:
                raise subprocess.CalledProcessError(step.returncode, command)
            return megabytes
        return run

    compare(f"memory of a node whose ranks have read 4,096 values of 1 kB, {shape()}",
            {name: trial(launcher) for name, launcher in (PXRUNS | SRUN | own_launcher()).items()}, 1, "MB", float)


ROWS = {"wire-up": wire_up, "openmpi4": open_mpi_4, "openmpi5": open_mpi_5, "mpich": mpich, "memory": memory}
