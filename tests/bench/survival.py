"""Rows for --retries and --hang-timeout. The job has --no-kill, and six nodes."""
import json
import os
import random
import shutil
import signal
import subprocess
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path

from measure import FEW_ROUNDS, Trial, compare, output_of, own_failures, seconds
from sampling import RANKS, SECONDS, server_load

FAULTS = int(os.environ.get("BENCH_FAULTS", 100))
STEP_NODES, STEP_RANKS = 3, 6


def wait_for(has_happened: Callable[[], object], step: subprocess.Popen[bytes]) -> None:
    while not has_happened():
        if step.poll() is not None:
            raise RuntimeError(f"the step has ended with status {step.returncode}:\n{Path('errors').read_text()[-3000:]}")
        time.sleep(0.02)


def set_link(node: str, state: str) -> None:
    subprocess.run(["on", node, "ip", "link", "set", "eth0", state], check=True)


def restart() -> None:
    """All four ranks fail at once, so that neither launcher has any to wait for or to kill."""
    Path("task").write_text('''[ -e again ] && { echo $EPOCHREALTIME >>starts; exit; }
        echo >>ready; until [ $(wc -l <ready) = 4 ]; do sleep 0.01; done
        sleep 0.5; touch again; echo $EPOCHREALTIME >>ends; exit 1''')

    def pause_under(launcher: str) -> Trial:
        def trial() -> float:
            seconds(f"rm -f again ready starts ends; {launcher} bash task 2>/dev/null")
            return max(map(float, Path("starts").read_text().split())) - max(map(float, Path("ends").read_text().split()))
        return trial
    trials = {"pxrun": pause_under("pxrun --linger=3600 --torch -N2 -n4 --retries=1")}
    torchrun = shutil.which("torchrun", path=f"{os.environ['CONDA_ENVS']}/training/bin:{os.environ['PATH']}")
    if torchrun:
        trials["torchrun"] = pause_under(
            f"srun -N2 -n2 -w 'n[1-2]' {torchrun} --nnodes=2 --nproc-per-node=2 --max-restarts=3 --rdzv-backend=c10d "
            "--rdzv-endpoint=n1:$((20000 + RANDOM % 9000)) --no-python")
    else:
        print("\ntorchrun is left out: run `make check-conda` first")
    compare("from the old ranks' end to the new ranks' start", trials, FEW_ROUNDS)


def silent_node() -> None:
    with open("errors", "w") as errors:
        step = subprocess.Popen(["pxrun", "-N2", "-n2", "--retries=1", "sh", "-c",
                                 "touch on.$PXRUN_TRY.$(hostname); [ $PXRUN_TRY = 2 ] || sleep 600"],
                                stdin=subprocess.DEVNULL, stderr=errors)
    wait_for(Path("on.1.n2").exists, step)
    start = time.time()
    set_link("n2", "down")
    status = step.wait()
    set_link("n2", "up")
    print(f"\nfrom a node's falling silent to running on the spare: {Path('on.2.n3').stat().st_mtime - start:.1f} s, "
          f"and status {status}", flush=True)


def expected_value(rounds: int) -> int:
    value = 0
    for number in range(rounds):
        value = sum(value * (rank + 1) + number for rank in range(STEP_RANKS)) % 2**64
    return value


def random_faults() -> None:
    """A loss is a node that is cut off until the next try runs, or whose agent is killed."""
    choose = random.Random(int(os.environ.get("BENCH_SEED", 1))).choice
    with open("errors", "w") as errors:
        step = subprocess.Popen(["pxrun", f"-N{STEP_NODES}", f"-n{STEP_RANKS}", f"--retries={FAULTS}", "--hang-timeout=0:10",
                                 "--log=faults.jsonl", "./restartable"],
                                stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=errors)
    start, faults, cut_off = time.monotonic(), [], None
    for try_number in range(1, FAULTS + 2):
        files = [Path(f"rank.{try_number}.{rank}") for rank in range(STEP_RANKS)]
        wait_for(lambda: all(file.exists() for file in files), step)
        if cut_off:
            set_link(cut_off, "up")
        if try_number > FAULTS:
            break
        time.sleep(choose([0, 0.1, 0.5]))
        node, pid = choose(files).read_text().split()
        kind = choose(["crash"] * 3 + ["kill"] * 3 + ["hang", "hang", "cut", "agent"])
        faults.append((kind, node))
        cut_off = node if kind == "cut" else None
        if kind == "cut":
            set_link(node, "down")
        elif kind == "agent":
            os.kill(int(output_of(f"on {node} ss -Hlnpx | grep /agent | grep -Po 'pid=\\K\\d+' | sort -n").split()[0]),
                    signal.SIGKILL)
        else:
            os.kill(int(pid), {"crash": signal.SIGSEGV, "kill": signal.SIGKILL, "hang": signal.SIGUSR2}[kind])
    Path("enough").touch()
    rounds, value = map(int, step.communicate()[0].split())

    ends = [record for record in map(json.loads, Path("faults.jsonl").read_text().splitlines()) if "end" in record]
    right = Counter(kind for (kind, node), record in zip(faults, ends) if record.get("failed_node") == node)
    kinds = Counter(kind for kind, _ in faults)
    print(f"\n{FAULTS} random faults under an MPI program, in {time.monotonic() - start:.0f} s: status {step.returncode}, "
          f"{len(ends)} tries, the result is {'right' if value == expected_value(rounds) else 'WRONG'}, "
          f"{'TWO TRIES' if Path('overlap').exists() else 'never two tries'} at once\n  the right node was blamed for "
          + ", ".join(f"{right[kind]} of {count} ({kind})" for kind, count in sorted(kinds.items())), flush=True)
    if (step.returncode or len(ends) != FAULTS + 1 or value != expected_value(rounds) or Path("overlap").exists()
            or any(right[kind] < count for kind, count in kinds.items() if kind != "hang")):
        own_failures.append("random faults")
        for (kind, node), record in zip(faults, ends):
            if record.get("failed_node") != node:
                print(f"  try {record['try']}, {kind} on {node}: {record['failure']}")


def watchdog() -> None:
    """Its worst case: the ranks print nothing, so it has to look at their files."""
    with_it, without = server_load("--hang-timeout=5"), server_load()
    print(f"\nthe watchdog of --hang-timeout=5 on {RANKS} silent ranks: {100 * (with_it - without):.3f}% of a core over "
          f"{SECONDS} s, beside {100 * without:.3f}% for the rest of the step server", flush=True)
