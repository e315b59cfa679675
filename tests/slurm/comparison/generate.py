"""Seeded random jobs, and lines to run in them, for each site's profile."""
import random
from dataclasses import dataclass
from pathlib import Path

TOPOLOGIES = Path(__file__).resolve().parents[2] / "placement/topologies"
NODES = 4


@dataclass(frozen=True)
class Profile:
    cluster: tuple[str, ...]  # options of tests/cluster
    cpus: int  # of a node, as Slurm counts them
    gpus: int = 0
    threads: int = 1  # that count as CPUs in a core
    switches: str = ""  # topology.conf


PROFILES = {
    "default": Profile(("--cpus", "4"), 4),
    "threads": Profile(("--topology", f"{TOPOLOGIES}/2x8-smt2.xml"), 32, threads=2),
    "cores": Profile(("--topology", f"{TOPOLOGIES}/2x8-smt2.xml", "--node", "CPUs=16",
                      "--conf", "SelectTypeParameters=CR_Core_Memory,CR_Pack_Nodes",
                      "--conf", "DefMemPerCPU=100", "--conf", "JobFileAppend=1"), 16),
    "gpus": Profile(("--cpus", "8", "--gpus", "4"), 8, gpus=4),
    "switches": Profile(("--cpus", "4", "--conf", "TopologyPlugin=topology/tree"), 4,
                        switches="SwitchName=a Nodes=n[2,4]\nSwitchName=b Nodes=n[1,3]\n"
                                 "SwitchName=top Switches=a,b\n"),
}

Options = dict[str, str]  # a flag has ""


def words(options: Options) -> list[str]:
    return [f"--{name}={value}" if value else f"--{name}" for name, value in options.items()]


@dataclass
class Job:
    profile: Profile
    is_batch: bool
    components: list[Options]

    def arguments(self) -> list[str]:
        return [word for options in self.components for word in [":", *words(options)]][1:]


@dataclass
class Line:
    sides: list[Options]
    failing_rank: int | None = None

    def has(self, *names: str) -> bool:
        return any(name in side for side in self.sides for name in names)

    def __str__(self) -> str:
        failure = "" if self.failing_rank is None else f" (rank {self.failing_rank} fails)"
        return " : ".join(" ".join(words(side)) for side in self.sides) + failure


def make_component(rng: random.Random, profile: Profile, nodes: int) -> Options:
    options = {"nodes": str(nodes)}
    size = rng.choice([1, 1, 2])
    most = min(profile.cpus // size, 5)
    shape = rng.choice(["whole", "whole", "total", "each", "bare"])
    if shape == "whole":
        options["exclusive"] = ""
    if shape == "total" or (shape == "whole" and rng.random() < 0.3):
        options["ntasks"] = str(rng.randint(nodes, nodes * most))
    elif shape == "each":
        options["ntasks-per-node"] = str(rng.randint(1, most))
    if size > 1:
        options["cpus-per-task"] = str(size)
    if profile.threads > 1 and rng.random() < 0.25:
        options["threads-per-core"] = "1"
    if profile.gpus:
        count = rng.randint(1, profile.gpus)
        options.update(rng.choice([{"gres": f"gpu:{count}"}, {"gpus-per-node": str(count)},
                                   {"gres": f"gpu:{profile.gpus}"}, {}]))
    if rng.random() < 0.3:
        options["job-name"] = rng.choice(["alpha", "beta", "gamma"])
    return options


def make_job(rng: random.Random, profile: Profile) -> Job:
    if rng.random() < 0.25:
        first = rng.randint(1, NODES - 1)
        sizes = [first, rng.randint(1, NODES - first)]
    else:
        sizes = [rng.choice([1, 2, 2, 3, 4, 4])]
    job = Job(profile, rng.random() < 0.5, [make_component(rng, profile, n) for n in sizes])
    for options in job.components:  # sbatch refuses the two spellings in one job
        if "gpus-per-node" in options and any("gres" in other for other in job.components):
            options["gres"] = "gpu:" + options.pop("gpus-per-node")
    return job


def add_placement(rng: random.Random, profile: Profile, hosts: list[str], side: Options) -> None:
    nodes = len(hosts)
    choice = rng.random()
    if choice < 0.4:
        nodes = rng.randint(1, nodes)
        side["nodes"] = str(nodes)
    if 0.3 < choice < 0.5:
        side["nodelist"] = ",".join(rng.sample(hosts, rng.randint(1, nodes)))
    elif choice < 0.1 and nodes < len(hosts):
        side.update(rng.choice([{"exclude": rng.choice(hosts)}, {"relative": "1"}]))
    count = rng.random()
    if count < 0.6:
        side["ntasks"] = str(rng.randint(1, 3 * nodes))
    elif count < 0.8:
        side["ntasks-per-node"] = str(rng.randint(1, 3))
    maybe = {
        "cpus-per-task": (0.2, ["1", "2", "3"]),
        "distribution": (0.3, ["block", "cyclic", "plane=2", "block:block", "cyclic:cyclic",
                               "block:cyclic:fcyclic", "*:block", "block,Pack", "cyclic,NoPack"]),
        "mem": (0.05, ["50M"]),
        "threads-per-core": (0.15 * (profile.threads > 1), ["1"]),
        "gpus-per-task": (0.15 * bool(profile.gpus), ["1"]),
        "gres": (0.15 * bool(profile.gpus), ["gpu:1", "gpu:2", "none"]),
    }
    for name, (chance, values) in maybe.items():
        if rng.random() < chance:
            side[name] = rng.choice(values)


def add_streams(rng: random.Random, side: Options) -> None:
    names = ["out", "out.%t", "out.%N", "%x.%n.%3t", "out.%j", "%u-%%.%t"]
    if rng.random() < 0.3:
        side["output"] = rng.choice(names)
    if rng.random() < 0.1:
        side["error"] = "errors-" + rng.choice(names)


def add_whole_step(rng: random.Random, side: Options) -> None:
    maybe = {"label": (0.3, ""), "overcommit": (0.1, ""), "exact": (0.1, ""), "overlap": (0.05, ""),
             "preserve-env": (0.05, ""), "job-name": (0.1, "step"), "chdir": (0.05, ".."),
             "unbuffered": (0.03, ""), "input": (0.05, "none"),
             "export": (0.15, rng.choice(["NONE", "ALL,GIVEN=1", "KEPT", "KEPT,GIVEN=a b"]))}
    side.update({name: value for name, (chance, value) in maybe.items() if rng.random() < chance})
    if "chdir" in side:
        side.pop("output", None)
        side.pop("error", None)


def make_line(rng: random.Random, job: Job, hosts: list[list[str]]) -> Line:
    """`hosts` has the nodes of each component."""
    if len(hosts) > 1:
        groups = rng.choice([[None], [1], [1], [None, None], [1, 0], ["0,1"]])
    elif len(hosts[0]) > 1 and rng.random() < 0.2:
        groups = rng.choice([[None, None], [None, None], [0, 1]])
    else:
        groups = [None]
    sides = []
    for place, group in enumerate(groups):
        side = {} if group is None else {"het-group": str(group)}
        if len(hosts) == 1 and len(groups) > 1:
            side["ntasks"] = str(rng.randint(1, 4))
            if rng.random() < 0.5:
                side["nodes"] = "1"
            if rng.random() < 0.3:
                side["cpus-per-task"] = str(rng.randint(1, 2))
        elif group != "0,1":
            add_placement(rng, job.profile, hosts[place if group is None else group], side)
        add_streams(rng, side)
        sides.append(side)
    add_whole_step(rng, sides[0])
    return Line(sides, rng.randint(0, 2) if rng.random() < 0.1 else None)
