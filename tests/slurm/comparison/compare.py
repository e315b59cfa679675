#!/usr/bin/env python3
"""usage: compare.py [--profile NAME] [--keep FOLDER] FIRST_SEED JOBS

Runs random lines under srun and under the pxrun on PATH, in random jobs on a test cluster, and
compares ranks, nodes, variables, output, files and status. A seed gives one job and its lines, at
the site of its profile. It fails on a difference that no rule of listed.py explains.
A run whose results are kept in a folder goes on where it was.
"""
import argparse
import collections
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import generate
import listed
import outcome

LINES_A_JOB = 12
SELF = [sys.executable, "-B", str(Path(__file__).resolve())]
CLUSTER = Path(__file__).resolve().parents[2] / "cluster"


def profile_of(seed: int) -> str:
    return list(generate.PROFILES)[seed % len(generate.PROFILES)]


def job_of(seed: int) -> generate.Job:
    return generate.make_job(random.Random(seed), generate.PROFILES[profile_of(seed)])


def hosts_of_components(count: int) -> list[list[str]]:
    suffixes = [f"_HET_GROUP_{i}" for i in range(count)] if count > 1 else [""]
    return [subprocess.check_output(["scontrol", "show", "hostnames",
                                     os.environ["SLURM_JOB_NODELIST" + suffix]], text=True).split()
            for suffix in suffixes]


def read_results(scratch: Path) -> list[dict]:
    return [json.loads(text) for text in (scratch / "results").read_text().splitlines()]


def add_result(scratch: Path, result: dict) -> None:
    with open(scratch / "results", "a", encoding="utf-8") as results:
        print(json.dumps(result), file=results)


def lines_done(seed: int, scratch: Path) -> int:
    return (scratch / "results").read_text().count(f'"seed {seed}.')


def run_lines(seed: int, scratch: Path) -> None:
    """In the job."""
    job = job_of(seed)
    hosts = hosts_of_components(len(job.components))
    for number in range(lines_done(seed, scratch), LINES_A_JOB):
        line = generate.make_line(random.Random(f"{seed}.{number}"), job, hosts)
        name = (f"seed {seed}.{number}, {profile_of(seed)}: "
                f"{'sbatch' if job.is_batch else 'salloc'} {' '.join(job.arguments())}; {line}")
        (scratch / "case").write_text(name)
        case = listed.Case(job, hosts, line, scratch)
        explained, unexplained = case.judge()
        add_result(scratch, {
            "case": name, "ran": bool(case.srun.ranks and case.pxrun.ranks),
            "explained": sorted(explained),
            "unexplained": [f"{each.what}: srun {each.srun!r}, pxrun {each.pxrun!r}"
                            for each in unexplained]})
    subprocess.run(["pxrun", "--stop"], check=False)


def run_job(seed: int, scratch: Path) -> None:
    job, script = job_of(seed), [*SELF, "--in-job", str(scratch), str(seed), "1"]
    if job.is_batch:
        (scratch / "job").write_text(f"#!/bin/sh\n{' '.join(script)}\n")
        subprocess.run(["sbatch", "--quiet", f"--output={scratch}/log", *job.arguments(),
                        scratch / "job"], check=True)
    else:
        subprocess.run(["salloc", "--quiet", *job.arguments(), *script], check=False)
    while subprocess.check_output(["squeue", "--noheader"]):  # sbatch --wait sleeps for seconds
        time.sleep(0.5)
    if job.is_batch:
        sys.stderr.write((scratch / "log").read_text())


def run_jobs(seeds: list[int], scratch: Path) -> None:
    """On the cluster's login node. A line that ends its job is noted, and another job goes on."""
    for seed in seeds:
        while lines_done(seed, scratch) < LINES_A_JOB:
            run_job(seed, scratch)
            if lines_done(seed, scratch) == LINES_A_JOB:
                break
            is_sruns = (scratch / "running").read_text() == "srun"
            add_result(scratch, {"case": (scratch / "case").read_text(), "ran": False,
                                 "explained": ["srun ended the job"] * is_sruns,
                                 "unexplained": ["the job ended"] * (not is_sruns)})


def run_profile(name: str, seeds: range, scratch: Path) -> None:
    profile = generate.PROFILES[name]
    options = ["-N", str(generate.NODES), *profile.cluster]
    if profile.switches:
        (scratch / "topology.conf").write_text(profile.switches)
        options += ["--file", str(scratch / "topology.conf")]
    command = [CLUSTER, *options, "--", *SELF, "--on-cluster", str(scratch), "--profile", name,
               str(seeds.start), str(len(seeds))]
    done = len(read_results(scratch))
    # Some lines of srun's crash an old controller. A new cluster goes on, for as long as that helps.
    while subprocess.run(command, check=False, stdin=subprocess.DEVNULL).returncode != 0:
        done, before = len(read_results(scratch)), done
        if done == before:
            sys.exit(f"the cluster of the profile {name} does not work")


def report(results: list[dict], expected: int) -> bool:
    wrong = [result for result in results if result["unexplained"]]
    for result in wrong:
        print("\n    ".join([result["case"], *result["unexplained"]]))
    uses = collections.Counter(rule for result in results for rule in result["explained"])
    for rule, count in uses.most_common():
        print(f"{count:6d} {rule}")
    ran = sum(result["ran"] for result in results)
    print(f"{len(results)} of {expected} lines compared, {ran} ran under both, "
          f"{len(wrong)} differ unexplained")
    return not wrong and len(results) == expected and ran > 0


def main() -> int:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("--profile", choices=generate.PROFILES)
    parser.add_argument("--keep", type=Path)
    parser.add_argument("--on-cluster", type=Path)
    parser.add_argument("--in-job", type=Path)
    parser.add_argument("first", type=int)
    parser.add_argument("jobs", type=int)
    given = parser.parse_args()
    seeds = range(given.first, given.first + given.jobs)
    chosen = [seed for seed in seeds if given.profile in (None, profile_of(seed))]
    if given.in_job:
        run_lines(given.first, given.in_job)
        return 0
    if given.on_cluster:
        run_jobs(chosen, given.on_cluster)
        return 0
    with tempfile.TemporaryDirectory(prefix="px-test.") as folder:
        scratch = given.keep.resolve() if given.keep else Path(folder)
        (scratch / "results").touch()
        os.environ.update(PXRUN_CONF="/dev/null", XDG_STATE_HOME=f"{folder}/state")
        for name in dict.fromkeys(map(profile_of, chosen)):
            run_profile(name, seeds, scratch)
        results = read_results(scratch)
    return 0 if report(results, len(chosen) * LINES_A_JOB) else 1


if __name__ == "__main__":
    sys.exit(main())
