"""Runs seeded, mixed steps side by side in the current job, under faults at random moments.

usage: soak.py STEPS SEED PROGRAMS_FOLDER

Each task writes down what it did, and `judge` compares that with what pxrun said:
  - Status 0 means that every task ran and ended with 0, and that all of its output arrived.
  - A step runs to its end, and has the status of its tasks, unless a deadly fault has touched it,
    one of its own nodes, or the hub.
  - No two live tasks have one GPU.
  - Nothing hangs, and no process outlives its step.
The first half has no fault that ends a daemon, so that their growth can be measured.
"""
import json
import os
import random
import re
import signal
import subprocess
import sys
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

STEPS, SEED, PROGRAMS = int(sys.argv[1]), sys.argv[2], Path(sys.argv[3])
JOB = os.environ["SLURM_JOB_ID"]
NODES = [f"n{number}" for number in range(1, 8)]  # those that the job still has
FEWEST_NODES = 5
AGENT = PROGRAMS / "pxrund"
NODE_TIMEOUT = int(os.environ["PXRUN_NODE_TIMEOUT"])
PATIENCE = 300
FAILURE_STATUS = 3


class Violation(Exception):
    pass


def require(holds: object, what: str) -> None:
    if not holds:
        raise Violation(what)


def wait_until(condition: Callable[[], object], what: str) -> None:
    deadline = time.monotonic() + PATIENCE
    while not condition():
        require(time.monotonic() < deadline, f"still waiting for {what}")
        time.sleep(0.02)


def run(*command: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=PATIENCE)


def send(pid: int | None, number: int) -> None:
    if pid:
        with suppress(ProcessLookupError):
            os.kill(pid, number)


# Faults of the whole job. One happens at a time.

@dataclass
class Disaster:
    """A fault that may end the steps on a node, or on all, from when it strikes until the job has recovered."""
    node: str | None
    end: float = float("inf")


disasters: list[Disaster] = []
one_job_fault = threading.Lock()


def listener_of(name: str, *place: str) -> int | None:
    sockets = run(*place, "ss", "-Hlnpx").stdout
    return min(map(int, re.findall(rf"/{JOB}{name} .*?pid=(\d+)", sockets)), default=None)


def hub_pid() -> int | None:
    return listener_of("")


def agent_pid(node: str) -> int | None:
    return listener_of("/agent", "on", node)


def hub_or_srun(dice: random.Random) -> int | None:
    hub = hub_pid()
    return dice.choice([hub, *map(int, run("pgrep", "-x", "-P", str(hub), "srun").stdout.split()[:1])])


def cut_off(node: str, seconds: float) -> None:
    chains = [f"add chain ip soak {hook} {{ type filter hook {hook} priority 0; }}; "
              f"add rule ip soak {hook} {side}ifname eth0 drop" for hook, side in (("input", "i"), ("output", "o"))]
    require(run("on", node, "nft", "; ".join(["add table ip soak", *chains])).returncode == 0, "nft failed")
    time.sleep(seconds)
    run("on", node, "nft", "flush ruleset")


def stop_for(pid: int | None, seconds: float) -> None:
    send(pid, signal.SIGSTOP)
    time.sleep(seconds)
    send(pid, signal.SIGCONT)


def short_outage(dice: random.Random) -> None:
    cut_off(dice.choice(NODES), dice.random() / 2)


def stopped_daemon(dice: random.Random) -> None:
    stop_for(hub_or_srun(dice) if dice.random() < 0.3 else agent_pid(dice.choice(NODES)), dice.random() / 2)


def harmless_signal(dice: random.Random) -> None:
    run("scancel", "--signal=URG", JOB)


def suspension(dice: random.Random) -> None:
    run("scontrol", "suspend", JOB)
    time.sleep(2 + 2 * dice.random())
    run("scontrol", "resume", JOB)


@contextmanager
def disaster(node: str | None = None) -> Iterator[None]:
    this = Disaster(node)
    disasters.append(this)
    yield
    time.sleep(1)  # for the news to reach the hub
    wait_until(lambda: run("pxrun", "--overlap", f"-N{len(NODES)}", "true").returncode == 0, "the job to recover")
    this.end = time.monotonic()


def killed_hub_or_srun(dice: random.Random) -> None:
    with disaster():
        send(hub_or_srun(dice), signal.SIGKILL)


def killed_agent(dice: random.Random) -> None:
    """While it is stopped it takes in frames, which are then lost with it."""
    node = dice.choice(NODES)
    with disaster(node):
        agent = agent_pid(node)
        send(agent, signal.SIGSTOP)
        time.sleep(dice.random() / 5)
        send(agent, signal.SIGKILL)


def sweep_after_slurm(node: str) -> None:
    """Slurm kills all of pxrun's there at once, with no warning, and the job can start nothing there again.
    So only a later agent can clean up. A node that Slurm cannot reach must clean up by itself."""
    def is_clean() -> bool:
        run("on", node, str(AGENT), "--sweep")
        return "pxrun-" not in run("on", node, "ls", "/dev/shm").stdout
    wait_until(lambda: "pxrund" not in run("on", node, "ss", "-Hlnpx").stdout, "Slurm to kill the agents")
    wait_until(is_clean, "the folders to be swept")


def taken_node(dice: random.Random) -> None:
    if len(NODES) == FEWEST_NODES:
        return
    node = dice.choice(NODES)
    with disaster(node):
        NODES.remove(node)
        is_reachable = dice.random() >= 0.5
        if not is_reachable:
            run("on", node, "ip", "link", "set", "eth0", "down")
        run("scontrol", "update", f"nodename={node}", "state=down", "reason=soak")
        if is_reachable:
            sweep_after_slurm(node)


def visitor_before_hub(dice: random.Random) -> None:
    """The job gets a second hub, whose GPUs the other steps must keep off."""
    with disaster():
        hub = hub_pid()
        step = Step(f"v{dice.getrandbits(64)}", 2, ["-c1", "--gpus-per-task=1"], milliseconds=2000, habits="g", may_fail=True)
        send(hub, signal.SIGSTOP)
        client = start_as_visitor(step)
        time.sleep(0.1)
        send(hub, signal.SIGKILL)
    judge(step, status_of(client))


def terminated_tasks(dice: random.Random) -> None:
    with disaster():
        run("scancel", "--signal=TERM", JOB)


def long_outage(dice: random.Random) -> None:
    node = dice.choice(NODES)
    with disaster(node):
        cut_off(node, 2 * NODE_TIMEOUT + 5)


# Steps, and the faults that are aimed at one.

@dataclass
class Step:
    name: str
    tasks: int
    options: list[str]
    lines: int = 1
    milliseconds: int = 0
    failing_rank: int = -1
    habits: str = "-"
    input_size: int = 0
    may_fail: bool = False
    named_nodes: list[str] | None = None
    runs_directly: bool = True
    began: float = field(default_factory=time.monotonic)

    def file(self, kind: str) -> Path:
        return Path(f"{self.name}.{kind}")

    def command(self) -> list[str]:
        arguments = (self.file("journal").absolute(), self.lines, self.milliseconds, self.failing_rank, self.habits)
        return [str(PROGRAMS / "soak_task"), *map(str, arguments)]

    def journal(self, word: str) -> list[list[int]]:
        lines = map(str.split, self.file("journal").read_text().split("\n")[:-1])
        return [list(map(int, line[1:])) for line in lines if line[0] == word]

    def nodes(self) -> list[str] | None:
        """None if they are not known."""
        seen = [f"n{number}" for (number,) in self.journal("node")]
        return self.named_nodes or (seen if len(seen) == self.tasks and self.runs_directly else None)

    def is_excused(self) -> bool:
        nodes = self.nodes()
        harmed = [each.node for each in disasters if each.end > self.began]
        if harmed and nodes and not any(node is None or node in nodes for node in harmed):
            return self.may_fail
        return self.may_fail or bool(harmed)


def start(step: Step, command: list[str] | None = None, output: Path | int | None = None,
          environment: dict[str, str] | None = None) -> subprocess.Popen[bytes]:
    step.file("journal").touch()
    step.file("in").write_bytes(bytes(step.input_size))
    path = output if isinstance(output, Path) else step.file("out")
    with step.file("in").open() as source, path.open("w") as sink, step.file("err").open("w") as errors:
        return subprocess.Popen(["pxrun", "-J", step.name, f"-n{step.tasks}", *step.options, *(command or step.command())],
                                stdin=source, stdout=output if isinstance(output, int) else sink, stderr=errors,
                                process_group=0, env=environment)


def start_as_visitor(step: Step) -> subprocess.Popen[bytes]:
    step.options.append(f"--jobid={JOB}")
    outside = {name: value for name, value in os.environ.items() if name == "SLURM_CONF" or not name.startswith("SLURM_")}
    return start(step, environment=outside)


def status_of(client: subprocess.Popen[bytes]) -> int:
    try:
        return client.wait(PATIENCE)
    except subprocess.TimeoutExpired:
        state = run("pxrun", "--steps").stdout
        client.kill()
        raise Violation(f"it hangs, among:\n{state}") from None


def is_alive(pid: int, step: Step) -> bool:
    with suppress(OSError):
        return bytes(step.file("journal").absolute()) in Path(f"/proc/{pid}/cmdline").read_bytes()
    return False


def has_whole_output(step: Step) -> bool:
    output = step.file("out").read_text().splitlines()
    by_rank = sorted(output, key=lambda line: line.split(" ")[0])
    return by_rank == [f"{rank} {line}" for rank in range(step.tasks) for line in range(step.lines)]


def judge(step: Step, status: int) -> None:
    require(not step.journal("twice"), "two live tasks had one GPU")
    ends = sorted(step.journal("end"))
    all_ended = ends == [[rank, FAILURE_STATUS * (rank == step.failing_rank), step.input_size]
                         for rank in range(step.tasks)]
    if status == 0:
        require(all_ended and step.failing_rank < 0, f"false success: the tasks ended as {ends}")
        require(has_whole_output(step), "false success: output is missing")
    elif not step.is_excused():
        require(all_ended, f"status {status}, and work was ended: the tasks ended as {ends}")
        require(status == FAILURE_STATUS and step.failing_rank >= 0, f"status {status} is not the tasks'")
        require(has_whole_output(step), "output is missing")

    def processes() -> list[int]:
        return [pid for _, pid, _ in step.journal("start")] + [pid for (pid,) in step.journal("stray")]
    wait_until(lambda: not any(is_alive(pid, step) for pid in processes()), "its processes to go")


def wait_for_some_task(step: Step, client: subprocess.Popen[bytes]) -> None:
    wait_until(lambda: step.journal("start") or client.poll() is not None, "a task to start")


def plain(step: Step, dice: random.Random) -> None:
    judge(step, status_of(start(step)))


def with_gpu(step: Step, dice: random.Random) -> None:
    step.options, step.named_nodes = ["-c1", "--gpus-per-task=1"], None
    step.habits += "g"
    step.milliseconds = dice.randrange(100)
    plain(step, dice)


def visitor(step: Step, dice: random.Random) -> None:
    judge(step, status_of(start_as_visitor(step)))


def failing(step: Step, dice: random.Random) -> None:
    step.failing_rank = dice.randrange(step.tasks)
    plain(step, dice)


def with_input(step: Step, dice: random.Random) -> None:
    step.habits += "i"
    step.input_size = dice.randrange(1 << 20)
    plain(step, dice)


def with_much_output(step: Step, dice: random.Random) -> None:
    step.lines = dice.randrange(20000)
    plain(step, dice)


def nested(step: Step, dice: random.Random) -> None:
    step.tasks, step.options, step.named_nodes, step.runs_directly = 1, ["-c1"], None, False
    judge(step, status_of(start(step, ["pxrun", "-n1", "-c1", *step.command()])))


def slow_reader(step: Step, dice: random.Random) -> None:
    step.lines = 20000
    client = start(step, output=subprocess.PIPE)
    assert client.stdout
    wait_for_some_task(step, client)
    time.sleep(dice.random() / 5)
    if dice.random() < 0.5:
        step.may_fail = True
        client.terminate()
    with step.file("out").open("w") as sink:
        subprocess.run(["cat"], stdin=client.stdout, stdout=sink, timeout=PATIENCE)
    client.stdout.close()
    judge(step, status_of(client))


def full_disk(step: Step, dice: random.Random) -> None:
    step.milliseconds = 20
    status = status_of(start(step, output=Path("/dev/full")))
    require(status != 0, "false success: output is missing")
    require(len(step.journal("end")) == step.tasks or step.is_excused(), "work was ended")


def suspended_client(step: Step, dice: random.Random) -> None:
    step.milliseconds = 30
    # A sanitizer stops the process to look for leaks, and waits for ever if SIGCONT comes just then.
    client = start(step, environment=os.environ | {"LSAN_OPTIONS": "detect_leaks=0"})
    time.sleep(dice.random() / 20)
    client.send_signal(dice.choice([signal.SIGTSTP, signal.SIGSTOP]))
    time.sleep(dice.random() / 10)

    def continue_until_it_ends() -> bool:
        client.send_signal(signal.SIGCONT)  # it may not have stopped itself yet
        return client.poll() is not None
    wait_until(continue_until_it_ends, "it to end")
    judge(step, client.returncode)


def signalled_client(step: Step, dice: random.Random) -> None:
    step.may_fail = True
    step.milliseconds = dice.randrange(60)
    step.options += dice.choice([[], [], ["--torch"]])
    client = start(step)
    time.sleep(dice.random() ** 2 / 10)
    client.send_signal(dice.choice([signal.SIGKILL, signal.SIGTERM, signal.SIGHUP]))
    judge(step, status_of(client))


def cancelled(step: Step, dice: random.Random) -> None:
    step.may_fail = True
    step.milliseconds = dice.randrange(100)
    client = start(step)
    time.sleep(dice.random() / 20)
    run("pxrun", f"--cancel={step.name}")
    judge(step, status_of(client))


def killed_task_or_server(step: Step, dice: random.Random) -> None:
    step.may_fail = True
    step.milliseconds = 2000 * PATIENCE
    step.habits = step.habits.replace("t", "")
    step.options.append("-K")
    client = start(step)
    wait_for_some_task(step, client)
    for _, task, server in step.journal("start")[:1]:
        if is_alive(task, step):
            send(dice.choice([task, server]), signal.SIGKILL)
    judge(step, status_of(client))


def fences(step: Step, dice: random.Random) -> None:
    case = dice.choice(["in-a-row", "overlapping"])
    status = status_of(start(step, [str(PROGRAMS / "fences"), case, str(dice.choice([10, 50000]))]))
    require(status == 0 or step.is_excused(), f"status {status}")


def rank_dies_under_wrapper(step: Step, dice: random.Random) -> None:
    """The others wait for a cue that never comes, and every wrapper lives on."""
    step.tasks, step.options = max(step.tasks, 2), ["-c1"]
    script = '"$0" on-cue 10 | { read -r _; [ $SLURM_PROCID != 0 ] || kill -KILL $(pgrep -P $$ -x fences); }; exec sleep 600'
    require(status_of(start(step, ["sh", "-c", script, str(PROGRAMS / "fences")])) != 0, "false success")


STEP_KINDS = {plain: 50, with_gpu: 8, visitor: 2, failing: 6, with_input: 4, with_much_output: 2, nested: 4, slow_reader: 2,
              full_disk: 2, suspended_client: 4, signalled_client: 10, cancelled: 3, killed_task_or_server: 4,
              fences: 3, rank_dies_under_wrapper: 0.5}
# How many steps there are for each of these.
HARMLESS_FAULTS = {short_outage: 150, stopped_daemon: 100, harmless_signal: 200, suspension: 1500}
DISASTERS = {killed_agent: 40, killed_hub_or_srun: 400, visitor_before_hub: 400, taken_node: max(STEPS // 5, 1), terminated_tasks: 400,
             long_outage: 4000}

tried: Counter[str] = Counter()
violations: list[str] = []


def report(what: str, why: Exception, step: Step | None = None) -> None:
    errors = step.file("err").read_text()[-1500:] if step else ""
    violations.append(what)
    print(f"{time.strftime('%T')} {what}: {why}\n  {step or ''}\n{errors}", flush=True)


def run_step(number: int, job_faults: dict[Callable[[random.Random], None], int]) -> None:
    dice = random.Random(f"{SEED} {number}")
    for fault, rarity in job_faults.items():
        if dice.randrange(rarity) == 0:
            with one_job_fault:
                tried[fault.__name__] += 1
                try:
                    fault(dice)
                except (Violation, subprocess.TimeoutExpired) as why:
                    report(fault.__name__, why)

    (kind,) = dice.choices(list(STEP_KINDS), list(STEP_KINDS.values()))
    step = Step(f"s{number}", dice.randint(1, 6), ["-c1"], habits=dice.choice(["-", "-", "t", "s"]))
    if dice.random() < 0.5:
        step.named_nodes = dice.sample(list(NODES), dice.randint((step.tasks + 3) // 4, min(step.tasks, 3)))
        step.options += [f"-N{len(step.named_nodes)}", f"-w{','.join(step.named_nodes)}"]
    tried[kind.__name__] += 1
    try:
        kind(step, dice)
    except (Violation, subprocess.TimeoutExpired) as why:
        report(f"step {number}, {kind.__name__}", why, step)
    for suffix in ("journal", "in", "out", "err"):
        step.file(suffix).unlink(missing_ok=True)
    if (number + 1) % 1000 == 0:
        print(f"{time.strftime('%T')} {number + 1} steps, {len(violations)} violations", flush=True)


def run_steps(first: int, last: int, job_faults: dict[Callable[[random.Random], None], int]) -> None:
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda number: run_step(number, job_faults), range(first, last)))
    wait_until(lambda: not json.loads(run("pxrun", "--steps=json").stdout)["steps"], "all steps to end")
    everything = run("pxrun", f"-N{len(NODES)}", f"-n{4 * len(NODES)}", "-c1", "--ntasks-per-gpu=2", "--immediate", "true")
    require(everything.returncode == 0, f"something stays claimed: {everything.stderr}")


def usage(pid: int | None) -> tuple[int, int]:
    """Descriptors and KiB of a daemon, once its idle step servers have gone."""
    require(pid, "a daemon is gone")
    wait_until(lambda: run("pgrep", "-P", str(pid), "pxrund-(idle|step)").returncode != 0, "step servers to go")
    memory = re.findall(r"RssAnon:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
    return len(os.listdir(f"/proc/{pid}/fd")), int(memory[0])


def main() -> None:
    run_steps(0, STEPS // 8, HARMLESS_FAULTS)
    daemons = {"hub": hub_pid()} | {f"agent on {node}": agent_pid(node) for node in NODES}
    before = {name: usage(pid) for name, pid in daemons.items()}
    run_steps(STEPS // 8, STEPS // 2, HARMLESS_FAULTS)
    for name, pid in daemons.items():
        descriptors, memory = usage(pid)
        print(f"{name}: {before[name]} became {descriptors, memory} (descriptors, KiB)", flush=True)
        # Buffers keep the size of their busiest moment. A sanitizer holds freed memory back.
        if descriptors > before[name][0] or ("SANITIZED" not in os.environ and memory > before[name][1] + 8192):
            report(name, Violation("it grows"))
    run_steps(STEPS // 2, STEPS, HARMLESS_FAULTS | DISASTERS)
    print(f"{STEPS} steps, {len(violations)} violations:", ", ".join(f"{count} {name}" for name, count in tried.most_common()))
    sys.exit(bool(violations))


main()
