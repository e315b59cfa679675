"""Runs a line under one launcher, and says how two outcomes differ."""
import os
import re
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

from generate import Line, words

# $0 is the side, $1 the folder for reports, and $2 the rank that is to fail.
TASK = ('export SIDE=$0; export -p >"$1/$SLURM_PROCID"; echo "task $SLURM_PROCID says"; '
        'echo "task $SLURM_PROCID warns" >&2; [ "$2" != "$SLURM_PROCID" ] || exit 7')
COMPARED = re.compile(r"SLURM|SRUN_|CUDA_VISIBLE|SIDE$|KEPT$|OTHER$|GIVEN$|PWD$|TMPDIR$")
# These differ between any two steps.
UNIQUE = {"SLURM_STEP_ID", "SLURM_STEPID", "SLURM_TASK_PID", "SLURM_LAUNCH_NODE_IPADDR"}
SECONDS = 8
TIMED_OUT = (124, 137, -9)


@dataclass
class Outcome:
    status: int
    ranks: dict[int, dict[str, str]]  # each one's variables
    streams: dict[str, list[str]]  # the tasks' lines in stdout, stderr and each file
    said: str  # by the launcher

    @property
    def nodes(self) -> list[str]:
        return [self.ranks[rank]["SLURMD_NODENAME"] for rank in sorted(self.ranks)]

    def nodes_of_side(self, side: int) -> list[str]:
        return [variables["SLURMD_NODENAME"] for _, variables in sorted(self.ranks.items())
                if variables["SIDE"] == str(side)]


def read_variables(report: Path) -> dict[str, str]:
    entries = re.findall(r"^export (\w+)=['\"](.*)['\"]$", report.read_text(), re.MULTILINE)
    return {name: value for name, value in entries if COMPARED.match(name) and name not in UNIQUE}


def task_lines(text: str) -> list[str]:
    return sorted(line for line in text.splitlines() if re.search(r"task \d+ (says|warns)$", line)
                  and not line.startswith("pxrun: "))  # the summary of a failure quotes them


def run(launcher: str, line: Line, scratch: Path) -> Outcome:
    work, reports = scratch / "work", scratch / "reports"
    for folder in work, reports:
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
    # Where Slurm finds no room, it may wait for ever rather than refuse.
    command = [launcher, "--immediate=2"]
    for number, side in enumerate(line.sides):
        command += [":"] * (number > 0) + words(side)
        command += ["/bin/sh", "-c", TASK, str(number), str(reports), str(line.failing_rank)]
    environment = {**os.environ, "PWD": str(work), "KEPT": "k", "OTHER": "o"}
    (scratch / "running").write_text(launcher)
    ended = subprocess.run(["timeout", "-k2", str(SECONDS), *command], cwd=work, env=environment,
                           stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False)
    (scratch / "running").write_text("")
    streams = {"stdout": task_lines(ended.stdout), "stderr": task_lines(ended.stderr)}
    streams.update({f"file {file.name}": task_lines(file.read_text()) for file in work.iterdir()})
    said = "; ".join(text for text in ended.stderr.splitlines() if not task_lines(text))
    ranks = {int(report.name): read_variables(report) for report in reports.iterdir()}
    return Outcome(ended.returncode, ranks, streams, said)


@dataclass(frozen=True)
class Difference:
    what: str  # "refusal", "tasks", "nodes", "status", a stream, or a variable
    srun: object
    pxrun: object


def differences(srun: Outcome, pxrun: Outcome) -> list[Difference]:
    """Where the tasks are not the same, nothing else is compared."""
    if not srun.ranks and not pxrun.ranks:
        return [] if srun.status and pxrun.status else [Difference("status", srun.status, pxrun.status)]
    if not srun.ranks or not pxrun.ranks:
        return [Difference("refusal", srun.nodes or srun.said, pxrun.nodes or pxrun.said)]
    if srun.nodes != pxrun.nodes:
        return [Difference("nodes" if len(srun.nodes) == len(pxrun.nodes) else "tasks",
                           srun.nodes, pxrun.nodes)]
    found = {"status": Difference("status", srun.status, pxrun.status)}
    for name in srun.streams.keys() | pxrun.streams.keys():
        found[name] = Difference(name, srun.streams.get(name), pxrun.streams.get(name))
    found = {what: each for what, each in found.items() if each.srun != each.pxrun}
    for rank, theirs in sorted(srun.ranks.items()):
        ours = pxrun.ranks[rank]
        for name in theirs.keys() | ours.keys():
            if theirs.get(name) != ours.get(name):
                found.setdefault(name, Difference(name, theirs.get(name), ours.get(name)))
    return sorted(found.values(), key=lambda each: each.what)
