"""Prints each task's rank, its node and who started it."""
import os
import socket

import submitit


def report():
    launcher = "pxrun" if int(os.environ["SLURM_STEP_ID"]) >= 1000000 else "slurm"
    return f"{submitit.JobEnvironment().global_rank} {socket.gethostname()} {launcher}"


executor = submitit.SlurmExecutor(folder="logs")
executor.update_parameters(nodes=2, ntasks_per_node=2, cpus_per_task=1, time=5)
print(*executor.submit(report).results(), sep="\n")
