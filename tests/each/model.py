#!/usr/bin/env python3
"""usage: model.py JOURNAL_PROGRAM ROUNDS FIRST_SEED

Random lists against a model. Run it in a job of two nodes, on a cluster that has a third.

A round makes a list, and runs it several times with one log, through edits, signals and resumes.
Each line's programs keep a journal of what they did. After each run the log, the output and the
status must agree with that journal, and with the rules of docs/task-lists.md.
"""
import json
import os
import random
import re
import shlex
import shutil
import signal
import subprocess
import sys
import time
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from pathlib import Path

WORK = sys.argv[1]
ODD_TEXTS = ["plain", "two words", "it's", 'say "x"', "a;b", "x && y", "$HOME", "`id`", "*", "#no", "a\\b",
             "(", "& ", ">out", "-n", "é", "{x}", "100%", "wait"]
DISTURBANCES = ["none"] * 4 + ["term", "term", "kill", "cancel", "warn-term", "warn-term", "warn-usr1", "job-end"]
OUTPUTS = [None, None, "out.all", "out.%N", "out.{#}", "out.{#}.%t", "out.%t"]


class Mismatch(Exception):
    pass


def expect(holds, text):
    if not holds:
        raise Mismatch(text)


@dataclass
class Line:
    text: str
    parts: dict = field(default_factory=dict)  # each program's name, and the argument that it must get
    statuses: str = "0"  # of its last program, try by try
    tasks: int = 1
    times_out: bool = False


WAIT = Line("wait")


@dataclass
class Past:
    tries: int = 0
    started: int = 0
    latest: int = 0
    is_ok: bool = False
    has_been_ok: bool = False


class Round:
    def __init__(self, seed):
        self.random = random.Random(seed)
        choose = self.random.choice
        self.names = (f"w{number}" for number in range(1000))
        self.has_program = self.random.random() < 0.25
        self.retries = choose([0, 0, 1, 2])
        self.output = choose(OUTPUTS)
        self.one_by_one = self.random.random() < 0.2
        self.backend = choose(["agents"] * 5 + ["srun"])
        self.lines = [self.make_line() for _ in range(self.random.randint(2, 6 if self.backend == "srun" else 14))]
        self.past, self.clock, self.owed_output, self.records_read = defaultdict(Past), 0, [], 0

    def quote(self, text):
        escaped = re.sub(r'([$`"\\])', r"\\\1", text)
        return self.random.choice([shlex.quote(text), f'"{escaped}"', re.sub(r"(\W)", r"\\\1", text),
                                   f'"$(printf %s {shlex.quote(text)})"'])

    def make_line(self):
        choose, name = self.random.choice, next(self.names)
        statuses, text = choose(["0"] * 6 + ["10", "110", "3"]), choose(ODD_TEXTS)
        words = f"{name} {choose([0, 0, 15, 60, 150])} {statuses} {choose('0001')}"
        if self.has_program:
            return Line(f"{words} {text}", {name: text}, statuses)
        shape = choose(["plain", "quoted", "quoted", "two", "two", "background", "wide", "own file", "wait", "wait"] * 4
                       + ["slow"])
        command = f"{WORK} {words} {self.quote(text)}"
        if shape == "wait":
            return WAIT
        if shape == "plain":
            return Line(f"{WORK} {words}", {name: ""}, statuses)
        if shape == "slow":
            return Line(f"-t0:01 --retries=0 -- {WORK} {name} 60000 0 0", {name: ""}, times_out=True)
        if shape == "two":
            first, its_text = next(self.names), choose(ODD_TEXTS)
            return Line(f"{WORK} {first} {choose([0, 30])} 0 0 {self.quote(its_text)} {choose(['&&', ';'])} {command}",
                        {first: its_text, name: text}, statuses)
        before = {"wide": "-n2 -- ", "own file": "-o out.own -- "}.get(shape, "")
        return Line(before + command + (" &" if shape == "background" else ""), {name: text}, statuses,
                    2 if shape == "wide" else 1)

    def edit(self):
        for _ in range(self.random.choice([0, 0, 1, 3])):
            line = self.make_line()
            if self.random.random() < 0.5 and len(self.lines) > 1:
                line = self.lines.pop(self.random.randrange(len(self.lines)))
            if self.random.random() < 0.7:
                self.lines.insert(self.random.randint(0, len(self.lines)), line)

    def stages_to_run(self):
        """The lines that are due, between one wait and the next."""
        stages, latest, latest_above = [[]], 0, 0
        for line in self.lines:
            past = self.past[line.text]
            if line is WAIT:
                stages.append([])
                latest_above = latest
            elif past.is_ok and past.started > latest_above:
                latest = max(latest, past.latest)
            else:
                stages[-1].append(line)
                latest = float("inf")
        return stages

    def command(self, resumes):
        words = ["pxrun", "-Q", "--each=list", "--log=log", f"--retries={self.retries}", f"--backend={self.backend}"]
        words += ["--resume"] * resumes + ["--max-running=1"] * self.one_by_one
        words += ["-o", self.output] if self.output else []
        unpack = 'IFS=" " read -r a b c d _ <<<"$1"; exec "$0" $a $b $c $d "${1#* * * * }"'
        return words + (["bash", "-c", unpack, WORK, "{}"] if self.has_program else [])

    def launch(self, journal, resumes, disturbance):
        """Returns the status, or None if the list did not live to give one."""
        environment = dict(os.environ, JOURNAL=journal)
        words = self.command(resumes)
        if disturbance == "job-end":
            words = ["salloc", "--quiet", "-w", "n3", "--exclusive", "sh", "-c", 'echo $SLURM_JOB_ID >job; exec "$@"', "sh",
                     *words]
            environment = {name: value for name, value in environment.items() if not name.startswith("SLURM_") or
                           name == "SLURM_CONF"}
        with open("stdout", "a") as stdout, open("stderr", "a") as stderr:
            process = subprocess.Popen(words, env=environment, stdin=subprocess.DEVNULL, stdout=stdout, stderr=stderr)
        events, pause = self.random.randint(1, 8), self.random.choice([0, 0, 0.005, 0.03])
        while disturbance != "none" and process.poll() is None and Path(journal).read_text().count("\n") < events:
            time.sleep(0.003)
        if disturbance != "none" and process.poll() is None:
            time.sleep(pause)
            self.disturb(process, disturbance)
        status = self.wait_for_salloc(process) if disturbance == "job-end" else process.wait(60)
        while disturbance == "kill" and json.loads(subprocess.check_output(["pxrun", "--steps=json"]))["steps"]:
            time.sleep(0.1)
        while disturbance == "job-end" and subprocess.check_output(["squeue", "--noheader", "-w", "n3"]):
            time.sleep(0.1)
        return None if disturbance in ("kill", "job-end") and status != 0 else status

    @staticmethod
    def wait_for_salloc(process):
        """The salloc of Slurm 22.05 can spin for ever if its job is cancelled just as its command ends."""
        for _ in range(30):
            try:
                return process.wait(2)
            except subprocess.TimeoutExpired:
                if Path("job").exists() and subprocess.run(["pgrep", "-P", str(process.pid), "-r", "R,S,D"],
                                                           stdout=subprocess.DEVNULL, check=False).returncode == 1:
                    process.kill()
        return process.wait(0)

    @staticmethod
    def disturb(process, how):
        job = os.environ["SLURM_JOB_ID"]
        if how in ("term", "kill"):
            process.send_signal(signal.SIGTERM if how == "term" else signal.SIGKILL)
            return
        words = {"cancel": ["pxrun", "--cancel=list"], "warn-term": ["scancel", "--signal=TERM", job],
                 "warn-usr1": ["scancel", "--signal=USR1", job]}.get(how) or ["scancel", Path("job").read_text().strip()]
        subprocess.run(words, stderr=subprocess.DEVNULL, check=False)

    def new_records(self):
        records = [json.loads(text) for text in Path("log").read_text().splitlines()]
        records, self.records_read = records[self.records_read:], len(records)
        return [record for record in records if "line" in record]

    def check_journal(self, events, stages):
        by_part = {name: (number, line) for number, stage in enumerate(stages) for line in stage for name in line.parts}
        stage_reached = 0
        for kind, _, name, _, rest in events:
            expect(name in by_part, f"{name} ran, though its line was done")
            number, line = by_part[name]
            expect(number >= stage_reached, f"{name} still ran when a line below its wait had begun")
            stage_reached = number
            expect(kind != "began" or rest == line.parts[name], f"{name} got {rest!r}")

    def check_records(self, journal, records, events):
        lines = {line.text: line for line in self.lines}
        for record in (record for record in records if record["state"] == "ok"):
            line = lines[record["text"]]
            own = Counter((kind, name, rest) for kind, step, name, _, rest in events
                          if step == str(record["step"]) and kind != "began")
            expect(own == {("ended", name, "0"): line.tasks for name in line.parts}, f"ok for {line.text}, which did {own}")
        delivered = {str(record["step"]) for record in records if record["state"] in ("ok", "failed")}
        self.owed_output += [f"<{journal}/{step}/{name}/{rank} {piece}>" for kind, step, name, rank, _ in events
                             if kind == "ended" and step in delivered for piece in (1, 2, 3)]

    def check_calm_run(self, records, stages):
        for line in (line for stage in stages for line in stage):
            expected = ["timeout"] if line.times_out else []
            while not line.times_out and "ok" not in expected and len(expected) <= self.retries:
                expected.append("ok" if line.statuses[min(len(expected), len(line.statuses) - 1)] == "0" else "failed")
            states = [record["state"] for record in records if record["text"] == line.text and "end" in record]
            expect(states == expected, f"{line.text} ended as {states}, not {expected}")
        if self.one_by_one:
            order = list(dict.fromkeys(record["text"] for record in records))
            fair = [line.text for stage in stages for line in sorted(stage, key=lambda line: self.past[line.text].tries)]
            expect(order == fair, f"the lines ran in the order {order}")

    def check_output(self, may_be_cut):
        """A line that is told to end leaves half a line of output, to which the next is joined."""
        texts = [path.read_text() for path in [Path("stdout"), *Path().glob("out.*")]]
        found = Counter(piece for text in texts for piece in re.findall(r"<[^<>\n]*>(?=\n)", text))
        for piece in self.owed_output:
            expect(found[piece] == 1, f"the output {piece} is there {found[piece]} times")
        expect(may_be_cut or all(re.fullmatch(r"(<[^<>\n]*>\n)*", text) for text in texts), "some output is torn")

    def remember(self, records):
        """Returns whether the run got further."""
        got_further = False
        for record in records:
            past = self.past[record["text"]]
            self.clock += 1
            past.latest, past.is_ok = self.clock, record["state"] == "ok"
            got_further |= past.tries == 0 or (past.is_ok and not past.has_been_ok)
            past.has_been_ok |= past.is_ok
            if record["state"] == "running":
                past.started, past.tries = self.clock, past.tries + 1
        return got_further

    def check_status(self, status, records, stages, disturbance, got_further):
        last = {record["text"]: record for record in records}
        ends = [last.get(line.text, {}) for stage in stages for line in stage]
        all_ok = all(end.get("state") == "ok" for end in ends)
        some_left = any(end.get("state") != "ok" and end.get("again", True) for end in ends)
        allowed = {0} if all_ok else {75} if some_left and got_further else {1}
        if disturbance == "cancel":
            allowed = {1} if some_left else allowed | {1}
        elif disturbance == "term":
            allowed.add(-signal.SIGTERM)  # as it was leaving
        expect(status is None or status in allowed, f"the status is {status}, not {allowed}")

    def play(self):
        may_be_cut = False
        for run in range(self.random.randint(1, 4)):
            resumes = self.random.random() < (0.5 if run == 0 else 0.85)
            if not resumes:
                self.past.clear()
                self.owed_output.clear()
            disturbance, stages, journal = self.random.choice(DISTURBANCES), self.stages_to_run(), f"journal{run}"
            may_be_cut |= disturbance != "none" or any(line.times_out for line in self.lines)
            Path(journal).touch()
            Path("list").write_text("".join(f"{line.text}\n" for line in self.lines))
            print(f"{journal}: {disturbance}: {shlex.join(self.command(resumes))}\n{Path('list').read_text()}",
                  file=Path("story").open("a"))
            status = self.launch(journal, resumes, disturbance)

            records = self.new_records()
            events = [re.fullmatch(r"(\w+) \w+/(\d+)/(\w+)/(\d+) ?(.*)", text).groups()
                      for text in Path(journal).read_text().splitlines()]
            self.check_journal(events, stages)
            self.check_records(journal, records, events)
            if disturbance == "none":
                self.check_calm_run(records, stages)
            self.check_output(may_be_cut)
            self.check_status(status, records, stages, disturbance, self.remember(records))
            self.edit()


def main(rounds, first_seed):
    mismatches = 0
    for seed in range(first_seed, first_seed + rounds):
        folder = Path(f"round-{seed}")
        folder.mkdir()
        os.chdir(folder)
        try:
            Round(seed).play()
        except (Mismatch, subprocess.TimeoutExpired) as mismatch:
            mismatches += 1
            print(f"seed {seed}: {mismatch}\n{Path('story').read_text()}{Path('stderr').read_text()[-1500:]}", flush=True)
            os.chdir("..")
        else:
            os.chdir("..")
            shutil.rmtree(folder)
    print(f"{rounds} rounds, {mismatches} mismatches")
    return 1 if mismatches else 0


sys.exit(main(int(sys.argv[2]), int(sys.argv[3])))
