"""Runs `pxrun --dry-run=json` on each case in the given files, and reports in TAP.

A case is one line of JSON: `args`, `env`, `conf` (the lines of pxrun.conf), `nodes` (as in an
allocation file) and `expect`, whose keys are these. Lists go by rank.

    nodes, cpus, gpus, gpu_counts       the exact value
    cores, core_counts,                 the cores that a task's CPUs touch,
    cores_within, cores_include         each named by its lowest CPU
    own_cores                           no two tasks touch one core
    refused                             status 1, with a message
    says                                patterns that standard error contains

reports.jsonl has faults of srun with the answer they should have had, sites.jsonl has what the
guides of large machines ask for, and srun.jsonl has what Slurm 22.05 and 26.05 both did.
"""

import json
import os
import re
import subprocess
import sys
import xml.etree.ElementTree as ElementTree
from functools import cache
from pathlib import Path

TOPOLOGIES = Path(__file__).resolve().parent / "topologies"


def numbers(ranges):
    spans = [part.split("-") for part in ranges.split(",") if part]
    return {n for span in spans for n in range(int(span[0]), int(span[-1]) + 1)}


@cache
def first_threads(topology):
    """Maps each CPU to the lowest CPU of its core."""
    cores = [
        [int(cpu.get("os_index")) for cpu in core.iterfind("object[@type='PU']")]
        for core in ElementTree.parse(TOPOLOGIES / topology).iterfind(".//object[@type='Core']")
    ]
    return {cpu: min(core) for core in cores for cpu in core}


def run(case):
    nodes = [{**node, "topology": str(TOPOLOGIES / node["topology"])} for node in case["nodes"]]
    Path("allocation.json").write_text(json.dumps({"nodes": nodes}))
    Path("pxrun.conf").write_text("".join(line + "\n" for line in case.get("conf", [])))
    return subprocess.run(
        ["pxrun", "--dry-run=json", "--allocation=allocation.json", *case["args"], "true"],
        env={**os.environ, "PXRUN_CONF": "pxrun.conf", **case.get("env", {})},
        capture_output=True,
        text=True,
        timeout=60,
    )


def plan_faults(case, tasks):
    expect = case["expect"]
    nodes = {node["name"]: node for node in case["nodes"]}
    hosts = [task["node"] for task in tasks]
    cpus = [numbers(task["cpus"]) for task in tasks]
    cores = [
        {first_threads(nodes[host]["topology"])[cpu] for cpu in mask}
        for host, mask in zip(hosts, cpus)
    ]
    got = {
        "nodes": hosts,
        "cpus": cpus,
        "cores": cores,
        "core_counts": [len(mask) for mask in cores],
        "gpus": [task["gpus"] for task in tasks],
        "gpu_counts": [len(task["gpus"]) for task in tasks],
    }
    for key in got.keys() & expect.keys():
        wanted = list(map(numbers, expect[key])) if key in ("cpus", "cores") else expect[key]
        if got[key] != wanted:
            yield f"{key}: expected {wanted}, got {got[key]}"
    for key, holds in (("cores_within", set.issubset), ("cores_include", set.issuperset)):
        bounds = list(map(numbers, expect.get(key, [])))
        if bounds and not (len(bounds) == len(cores) and all(map(holds, cores, bounds))):
            yield f"{key}: expected {expect[key]}, got {cores}"
    for rank, (task, mask) in enumerate(zip(tasks, cpus)):
        node = nodes[task["node"]]
        if (task["rank"], task["local_rank"]) != (rank, hosts[:rank].count(task["node"])):
            yield f"ranks are out of order at {task}"
        if not mask or not mask <= numbers(node.get("cpus", task["cpus"])):
            yield f"CPUs outside the job: {task}"
        if not set(task["gpus"]) <= set(node.get("gpus", task["gpus"])):
            yield f"GPUs outside the job: {task}"
    used = [(host, core) for host, mask in zip(hosts, cores) for core in mask]
    if expect.get("own_cores") and len(set(used)) < len(used):
        yield "two tasks share a core"


def faults(case):
    done = run(case)
    refused = case["expect"].get("refused", False)
    for pattern in case["expect"].get("says", []):
        if not re.search(pattern, done.stderr):
            yield f"standard error lacks /{pattern}/: {done.stderr!r}"
    if done.returncode != int(refused) or (refused and not done.stderr.startswith("pxrun: ")):
        yield f"status {done.returncode}: {done.stderr!r}"
    elif not refused:
        yield from plan_faults(case, json.loads(done.stdout)["tasks"])


def main():
    cases = [json.loads(line) for name in sys.argv[1:] for line in Path(name).open()]
    print(f"1..{len(cases)}")
    failed = False
    for number, case in enumerate(cases, 1):
        found = list(faults(case))
        failed = failed or bool(found)
        title = case.get("name") or f"as srun after {case['made_by']}"
        print(f"{'not ok' if found else 'ok'} {number} - {title}: {' '.join(case['args'])}")
        for fault in found:
            print(f"#   {fault[:400]}")
    return int(failed)


sys.exit(main())
