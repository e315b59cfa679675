"""The differences from srun that are meant. Each rule quotes the words of pxrun-placement(7) that
list it, and holds only for the lines and values that those words cover."""
import collections
import dataclasses
import os
import re
import time
from collections.abc import Callable
from pathlib import Path

import outcome
from generate import Job, Line, Options
from outcome import Difference, Outcome

MANUAL = " ".join((Path(__file__).resolve().parents[3] / "man/pxrun-placement.7").read_text().split())


def is_obeyed(line: Line, result: Outcome) -> bool:
    """Whether the tasks are where the line itself says."""
    for number, side in enumerate(line.sides):
        nodes = collections.Counter(result.nodes_of_side(number))
        tasks = nodes.total()
        if tasks == 0 or side.get("exclude") in nodes:
            return False
        each = int(side.get("ntasks-per-node", 0))
        if tasks != int(side.get("ntasks", tasks)) or (each and max(nodes.values()) > each):
            return False
        if each and "ntasks" not in side and min(nodes.values()) < each:
            return False
        if len(nodes) != min(int(side.get("nodes", len(nodes))), tasks):
            return False
        if "nodelist" in side and set(side["nodelist"].split(",")) - set(nodes) and len(nodes) < tasks:
            return False
    return True


def cpus_held(hosts: list[list[str]]) -> dict[str, int]:
    counts = []
    for component in range(len(hosts)):
        suffix = f"_HET_GROUP_{component}" if len(hosts) > 1 else ""
        for count, times in re.findall(r"(\d+)(?:\(x(\d+)\))?", os.environ["SLURM_JOB_CPUS_PER_NODE" + suffix]):
            counts += [int(count)] * int(times or 1)
    return dict(zip(sum(hosts, []), counts))


class Case:
    def __init__(self, job: Job, hosts: list[list[str]], line: Line, scratch: Path) -> None:
        self.job, self.hosts, self.line, self.scratch = job, hosts, line, scratch
        self.srun = outcome.run("srun", line, scratch)
        # Slurm may not have released the last step yet.
        if "busy" in self.srun.said or self.srun.status in outcome.TIMED_OUT:
            time.sleep(0.3)
            self.srun = outcome.run("srun", line, scratch)
        self.pxrun = outcome.run("pxrun", line, scratch)

    def job_has(self, *names: str) -> bool:
        return any(name in options for options in self.job.components for name in names)

    def components_differ_in(self, name: str) -> bool:
        return len({options.get(name) for options in self.job.components}) > 1

    @staticmethod
    def takes_cores(side: Options, component: Options) -> bool:
        return "threads-per-core" in side and "threads-per-core" not in component

    def overfills(self, result: Outcome) -> bool:
        """Whether tasks of the line's size, or else the job's, need more CPUs than a node has."""
        needed: collections.Counter[str] = collections.Counter()
        for variables in result.ranks.values():
            host = variables["SLURMD_NODENAME"]
            component = next(options for options, hosts in zip(self.job.components, self.hosts)
                             if host in hosts)
            side = self.line.sides[int(variables["SIDE"])]
            needed[host] += int(side.get("cpus-per-task", component.get("cpus-per-task", 1))) \
                * (self.job.profile.threads if self.takes_cores(side, component) else 1)
        held = cpus_held(self.hosts)
        return any(count > held[host] for host, count in needed.items())

    @property
    def has_programs(self) -> bool:
        return len(self.line.sides) > 1 or "," in self.line.sides[0].get("het-group", "")

    @property
    def is_packed(self) -> bool:
        orders = [side.get("distribution", "") for side in self.line.sides]
        by_site = any("CR_Pack_Nodes" in word for word in self.job.profile.cluster)
        return any(",Pack" in order or (by_site and "NoPack" not in order) for order in orders)

    def try_srun_on_same_nodes(self) -> bool:
        """Where it has merely chosen other nodes, compares with what it does on pxrun's."""
        sides = range(len(self.line.sides))
        ours = [set(self.pxrun.nodes_of_side(side)) for side in sides]
        theirs = [set(self.srun.nodes_of_side(side)) for side in sides]
        if ours == theirs or list(map(len, ours)) != list(map(len, theirs)):
            return False
        named = [{**side, "nodelist": ",".join(sorted(nodes)), "nodes": str(len(nodes))}
                 for side, nodes in zip(self.line.sides, ours)]
        for side in named:
            side.pop("relative", None)
        again = outcome.run("srun", dataclasses.replace(self.line, sides=named), self.scratch)
        if again.nodes != self.pxrun.nodes:
            return False
        self.srun = again
        return True

    def judge(self) -> tuple[set[str], list[Difference]]:
        """The rules that were needed, and the differences that none explains."""
        used, left = set(), []
        if self.srun.status in outcome.TIMED_OUT and is_obeyed(self.line, self.pxrun):
            return {"srun hung"}, []
        if "Zero Bytes were transmitted" in self.srun.said and is_obeyed(self.line, self.pxrun):
            return {"srun ended the controller"}, []
        if self.srun.ranks and self.pxrun.ranks and is_obeyed(self.line, self.pxrun) \
                and self.try_srun_on_same_nodes():
            used.add(FIRST_NODES)
        for difference in outcome.differences(self.srun, self.pxrun):
            words = next((words for words, what, holds in RULES
                          if re.fullmatch(what, difference.what) and holds(self, difference)), None)
            if words:
                used.add(words)
            else:
                left.append(difference)
        return used, left


Condition = Callable[[Case, Difference], bool]
RULES: list[tuple[str, str, Condition]] = []


def quote(words: str) -> str:
    assert words in MANUAL, f"pxrun-placement(7) does not say: {words}"
    return words


def rule(words: str, what: str) -> Callable[[Condition], Condition]:
    def add(holds: Condition) -> Condition:
        RULES.append((quote(words), what, holds))
        return holds
    return add


FIRST_NODES = quote("takes the first that have room")
SIZES = "SLURM_(CPUS_PER_TASK|TRES_PER_TASK|CPUS_ON_NODE)"
PLACES = "tasks|nodes"
OWN_SIZES = "each have their own size, counts and name"


@rule("Tasks are always bound.", "SLURM_CPU_BIND.*")
def always_bound(_case: Case, found: Difference) -> bool:
    return found.pxrun is not None


@rule("none of the variables by which srun finds or configures itself",
      "SLURM_SRUN_COMM_.*|SLURM_STEP_LAUNCHER_PORT|SRUN_DEBUG|SLURM_OOM_KILL_STEP|SLURMD_TRES_BIND"
      "|SLURM_TRES_BIND.*|SLURM_GPUS_PER_NODE_.*_GROUP_.|SLURM_UNBUFFEREDIO")
def sruns_own(_case: Case, found: Difference) -> bool:
    return found.pxrun is None


@rule("Variables describe the step alike with every version of Slurm",
      "SLURM_(TRES_PER_TASK|GPUS_PER_(TASK|NODE)|THREADS_PER_CORE|NTASKS_PER_NODE)|TMPDIR")
def in_every_version(case: Case, found: Difference) -> bool:
    if found.what == "SLURM_NTASKS_PER_NODE" and not case.job_has("ntasks-per-node"):
        return False
    return found.srun is None


@rule("it has all that the job holds", "CUDA_VISIBLE_DEVICES|SLURM_(STEP_GPUS|GPUS_ON_NODE)")
def gpus_of_whole_nodes(case: Case, found: Difference) -> bool:
    asked = {str(case.job.profile.gpus), f"gpu:{case.job.profile.gpus}"}
    holds_more = any("exclusive" in options and not asked & {options.get("gres"), options.get("gpus-per-node")}
                     for options in case.job.components)
    return holds_more or (found.srun is None and found.pxrun == "")


@rule("has only the GPUs of its tasks", "CUDA_VISIBLE_DEVICES|SLURM_(STEP_GPUS|GPUS_ON_NODE)")
def gpus_of_tasks(case: Case, _found: Difference) -> bool:
    return case.line.has("gpus-per-task") and case.job_has("gpus-per-node")


@rule("a size still narrows the step", "SLURM_CPUS_ON_NODE")
def narrowed_though_overcommitted(case: Case, _found: Difference) -> bool:
    return case.line.has("overcommit") and case.line.has("cpus-per-task", "exact")


@rule("is inherited, whichever version of Slurm made the job", SIZES)
def inherited_size(case: Case, _found: Difference) -> bool:
    return case.job_has("cpus-per-task")


@rule("Tasks bound to cores get one each while there are enough", "SLURM_CPUS_ON_NODE")
def whole_cores(case: Case, _found: Difference) -> bool:
    return case.job.profile.threads > 1 and case.line.has("cpus-per-task", "exact")


@rule(OWN_SIZES, SIZES + "|SLURM_(DISTRIBUTION|DIST_PLANESIZE|THREADS_PER_CORE|NTASKS_PER_NODE|NPROCS)")
def own_sizes(case: Case, _found: Difference) -> bool:
    return case.has_programs


@rule(OWN_SIZES, "SLURM_(NTASKS|NPROCS|NNODES|TASKS_PER_NODE)")
def preserved_counts(case: Case, _found: Difference) -> bool:
    return case.line.has("preserve-env") and (case.has_programs or len(case.hosts) > 1)


@rule(OWN_SIZES, f"{PLACES}|SLURM_NTASKS_PER_NODE")
def own_counts(case: Case, _found: Difference) -> bool:
    return any(map(case.components_differ_in, ("ntasks", "ntasks-per-node"))) \
        and is_obeyed(case.line, case.pxrun)


@rule(OWN_SIZES, "SLURM_JOB_NAME")
def own_names(case: Case, found: Difference) -> bool:
    return case.components_differ_in("job-name") and \
        found.srun in [options.get("job-name") for options in case.job.components]


@rule("goes program by program", "SLURM_(STEP_NODELIST|(STEP_)?TASKS_PER_NODE|NODEID)|file .*")
def nodes_by_program(case: Case, _found: Difference) -> bool:
    firsts = list(dict.fromkeys(case.pxrun.nodes))
    return case.has_programs and firsts != sorted(firsts) and has_same_lines(case)


@rule("has none without a task",
      "nodes|SLURM_(NNODES|NODEID|STEP_NUM_NODES|STEP_NODELIST|(STEP_)?TASKS_PER_NODE|DISTRIBUTION)")
def no_empty_nodes(case: Case, _found: Difference) -> bool:
    return int(case.srun.ranks[0]["SLURM_STEP_NUM_NODES"]) > len(set(case.srun.nodes))


@rule("A node's room is what the job holds there", f"{PLACES}|refusal|SLURM_CPUS_ON_NODE")
def room_of_node(case: Case, _found: Difference) -> bool:
    return case.overfills(case.srun) and ("no room" in case.pxrun.said or is_obeyed(case.line, case.pxrun))


@rule("A node's room is what the job holds there", "SLURM_CPUS_ON_NODE")
def cpus_of_tasks(case: Case, found: Difference) -> bool:
    """srun's number is less than the node's tasks were promised."""
    sizes = collections.Counter()
    for variables in case.pxrun.ranks.values():
        sizes[variables["SLURMD_NODENAME"]] += int(variables.get("SLURM_CPUS_PER_TASK", 1))
    return int(found.srun) < int(found.pxrun) and int(found.pxrun) in sizes.values()


@rule(FIRST_NODES, "nodes")
def first_nodes(case: Case, _found: Difference) -> bool:
    """srun could not be made to take the same nodes. It has the same shape on others, or else
    the job's nodes differ, and an earlier program has left a later one other sizes of them."""
    theirs, ours = ([list(dict.fromkeys(each.nodes)).index(node) for node in each.nodes]
                    for each in (case.srun, case.pxrun))
    is_uneven = len(set(cpus_held(case.hosts).values())) > 1
    return set(case.srun.nodes) != set(case.pxrun.nodes) and is_obeyed(case.line, case.pxrun) \
        and (theirs == ours or (case.has_programs and is_uneven))


@rule("Variables describe the step alike with every version of Slurm", "SLURM_DISTRIBUTION")
def order_when_packed(case: Case, found: Difference) -> bool:
    return case.is_packed and (found.srun, found.pxrun) == ("block,pack", "cyclic,pack")


@rule("starts as many tasks as fit, where srun may find no room", "refusal")
def as_many_as_fit(case: Case, _found: Difference) -> bool:
    return is_obeyed(case.line, case.pxrun) and any(
        "cpus-per-task" in side and "ntasks" not in side for side in case.line.sides)


@rule("The job's variables stay those of the whole job",
      "SLURM_(JOB_NODELIST|NODELIST|JOB_NUM_NODES|JOB_CPUS_PER_NODE.*|TRES_PER_TASK_.*_GROUP_.|NODE_ALIASES.*)")
def whole_job(case: Case, _found: Difference) -> bool:
    return case.has_programs or len(case.hosts) > 1


@rule("is its name, in every kind of file", "file .*|SLURM_JOB_NAME")
def step_name(case: Case, found: Difference) -> bool:
    if found.what == "SLURM_JOB_NAME":
        return case.has_programs and found.pxrun == case.line.sides[0].get("job-name")
    names_it = any("%x" in side.get(name, "") for side in case.line.sides for name in ("output", "error"))
    return names_it and (case.line.has("job-name") or len(case.hosts) > 1) and has_same_lines(case)


def has_same_lines(case: Case) -> bool:
    """But for labels, and for which file has them."""
    theirs, ours = (sorted((name.startswith("file"), re.sub(r"^ *\d+: ", "", text))
                           for name, lines in each.streams.items() for text in lines)
                    for each in (case.srun, case.pxrun))
    return theirs == ours


@rule("Ranks in labels and file names are those of the whole step", "file .*|stdout|stderr")
def ranks_of_whole_step(case: Case, _found: Difference) -> bool:
    numbers = any(re.search(r"%\d*[tn]", side.get(name, ""))
                  for side in case.line.sides for name in ("output", "error"))
    is_heterogeneous = case.has_programs or len(case.hosts) > 1
    return ((is_heterogeneous and numbers) or case.line.has("label")) and has_same_lines(case)


@rule("A count on the command line outranks", PLACES)
def count_of_line(case: Case, _found: Difference) -> bool:
    return case.line.has("ntasks-per-node") and is_obeyed(case.line, case.pxrun) \
        and not is_obeyed(case.line, case.srun)


@rule("is obeyed or refused, never changed", PLACES)
def obeys(case: Case, _found: Difference) -> bool:
    return is_obeyed(case.line, case.pxrun) and not is_obeyed(case.line, case.srun)


@rule("on the command line holds under", PLACES)
def count_under_pack(case: Case, _found: Difference) -> bool:
    return case.line.has("ntasks-per-node") and case.is_packed and is_obeyed(case.line, case.pxrun)


@rule("fills each node before the next, whatever the network's topology", "nodes")
def packed_in_topology(case: Case, _found: Difference) -> bool:
    ours, theirs = (sorted(collections.Counter(each.nodes).values(), reverse=True)
                    for each in (case.pxrun, case.srun))
    return case.is_packed and bool(case.job.profile.switches) and len(ours) <= len(theirs) and ours > theirs


@rule("is followed even if it leaves CPUs idle", "nodes")
def distribution_followed(case: Case, _found: Difference) -> bool:
    return case.line.has("overcommit") and case.line.has("distribution") and is_obeyed(case.line, case.pxrun)


@rule("give way or shrink, where srun fails", "refusal")
def gives_way(case: Case, _found: Difference) -> bool:
    inherits = case.job_has("ntasks", "ntasks-per-node", "cpus-per-task", "gres", "gpus-per-node") \
        or case.line.has("exclude", "relative", "nodelist")
    return inherits and is_obeyed(case.line, case.pxrun)


@rule("are not refused for lack of nodes of their own", "refusal")
def shares_nodes(case: Case, _found: Difference) -> bool:
    return case.has_programs and len(case.hosts) == 1 and is_obeyed(case.line, case.pxrun)


@rule("covers all programs of a line", f"refusal|{PLACES}|SLURM_OVERCOMMIT")
def overcommits_all(case: Case, _found: Difference) -> bool:
    return case.has_programs and case.line.has("overcommit") and is_obeyed(case.line, case.pxrun)


@rule("names its file also beside a", "file .*")
def own_error_file(case: Case, _found: Difference) -> bool:
    per_task = [[bool(re.search(r"%\d*[tnN]", side[name])) for side in case.line.sides if name in side]
                for name in ("output", "error")]
    return any(per_task[0]) and not all(per_task[1]) and has_same_lines(case)


@rule("Options that contradict each other are refused", "refusal")
def contradiction(case: Case, _found: Difference) -> bool:
    return bool(case.srun.ranks) and (bool(re.search("contradicts|needs more GPUs than", case.pxrun.said))
                                      or not is_obeyed(case.line, case.srun))
