"""Runs seeded, mixed steps side by side in the current job, and kills some at random.

usage: soak.py STEPS SEED PMIX_CASES
Fails on a hang or a wrong result, if anything stays claimed, or if the hub or an agent grows.
"""
import json
import os
import random
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

steps, seed, pmix = int(sys.argv[1]), int(sys.argv[2]), sys.argv[3]
PATIENCE = 120


def start(options, *command, stdin=subprocess.DEVNULL):
    return subprocess.Popen(["pxrun", "-Q", *options.split(), *command], stdin=stdin,
                            stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def expect(process, status, output=None, text=None):
    got, errors = process.communicate(text, timeout=PATIENCE)
    assert status in (None, process.returncode) and output in (None, got), \
        (process.args, process.returncode, got[:200], errors)


def plain(dice):
    count = dice.randint(1, 4)
    expect(start(f"-n{count} -c{dice.randint(1, 2)}", "echo", "x"), 0, "x\n" * count)


def with_gpu(dice):
    expect(start("-n1 -c1 --gpus-per-task=1", "true"), 0)


def whole_job(dice):
    expect(start("", "true"), 0)


def failing(dice):
    expect(start("-n3 -c1 -K", "sh", "-c", "[ $SLURM_PROCID = 1 ] && exit 3; exec sleep 600"), 3)


def with_input(dice):
    lines = dice.randint(1, 99999)
    expect(start("-n2 -c1", "wc", "-l", stdin=subprocess.PIPE), 0, f"{lines}\n" * 2, "line\n" * lines)


def fence(dice):
    expect(start("-N2 -n3 -c1", pmix, "fence"), 0, "sum 5\n" * 3)


def nested(dice):
    expect(start("-n1 -c1", "pxrun", "-Q", "-n1", "-c1", "echo", "x"), 0, "x\n")


def kill_client(dice):
    process = start("-n3 -c1", *dice.choice([["yes"], ["sleep", "600"], [pmix, "stall"]]))
    time.sleep(dice.random() / 20)
    process.send_signal(dice.choice([signal.SIGKILL, signal.SIGTERM]))
    expect(process, None)
    assert process.returncode != 0


def kill_task_or_server(dice):
    victim = dice.choice(["$$", "$PPID"])
    process = start("-N2 -n3 -c1", "sh", "-c", f"[ $SLURM_PROCID = 2 ] && echo {victim}; exec {pmix} stall")
    pid = next(int(line) for line in iter(process.stdout.readline, "") if line.strip().isdigit())
    time.sleep(dice.random() / 20)
    os.kill(pid, signal.SIGKILL)
    expect(process, 137 if victim == "$$" else 1)


KINDS = [plain] * 6 + [with_gpu] * 3 + [whole_job, failing, with_input, fence, nested, kill_client,
                                        kill_task_or_server]


def run_steps(first, last):
    def one(number):
        dice = random.Random(f"{seed} {number}")
        dice.choice(KINDS)(dice)

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(one, range(first, last)))
    deadline = time.monotonic() + PATIENCE
    while json.loads(subprocess.check_output(["pxrun", "--steps=json"]))["steps"]:
        assert time.monotonic() < deadline, "a step never ended"


def usage(pid):
    """Descriptors and KiB of the process, once it has no child left that serves a step."""
    time.sleep(0.5)
    status = dict(line.split(":") for line in Path(f"/proc/{pid}/status").read_text().splitlines()
                  if line.startswith("Rss"))
    return len(os.listdir(f"/proc/{pid}/fd")), int(status["RssAnon"].split()[0])


daemons = dict(zip(["hub", "agent", "other agent"], map(int, os.environ["DAEMONS"].split())))
run_steps(0, steps // 4)
before = {name: usage(pid) for name, pid in daemons.items()}
run_steps(steps // 4, steps)
expect(start("-n8 -c1 --ntasks-per-gpu=2 --immediate", "true"), 0)
for name, pid in daemons.items():
    descriptors, memory = usage(pid)
    print(f"{name}: {before[name]} became {descriptors, memory} (descriptors, KiB)")
    assert descriptors == before[name][0], f"the {name} leaks descriptors"
    # Buffers keep the size of their busiest moment. A sanitizer holds freed memory back.
    assert "SANITIZED" in os.environ or memory < before[name][1] + 8192, f"the {name} leaks memory"
