"""Prints the node of each of two workers, and who started it."""
import socket

import parsl
from parsl.executors import HighThroughputExecutor
from parsl.launchers import SrunLauncher
from parsl.providers import SlurmProvider


@parsl.python_app
def report():
    import glob
    import os
    import socket
    import time

    open(f"met.{socket.gethostname()}", "w").close()
    while len(glob.glob("met.*")) < 2:
        time.sleep(0.1)
    launcher = "pxrun" if int(os.environ["SLURM_STEP_ID"]) >= 1000000 else "slurm"
    return f"{socket.gethostname()} {launcher}"


provider = SlurmProvider(nodes_per_block=2, max_blocks=1, launcher=SrunLauncher(), walltime="0:05:00")
executor = HighThroughputExecutor(
    provider=provider, max_workers_per_node=1, address=socket.gethostbyname(socket.gethostname())
)
with parsl.load(parsl.Config(executors=[executor], usage_tracking=0)):
    print(*sorted(future.result() for future in [report(), report()]), sep="\n")
