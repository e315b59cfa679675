#include "launcher/options/forms.h"

const char cpu_bind_forms[] =
    "threads           bind each task to its hardware threads\n"
    "cores             ...to the whole cores that they are on\n"
    "sockets           ...to their sockets (see --socket)\n"
    "ldoms             ...to their NUMA domains, dealing tasks over these\n"
    "none              let every task use all of the step's CPUs\n"
    "rank              CPU N for local rank N\n"
    "rank_ldom         NUMA domain N for local rank N\n"
    "list:CPUS:...     ranges for each local rank in turn, as in list:1-7:9-15\n"
    "map_cpu:CPU,...   one CPU for each local rank in turn; CPU*N repeats it\n"
    "mask_cpu:HEX,...  a mask of CPUs for each\n"
    "list_ldom:N:...   ranges of NUMA domains for each\n"
    "map_ldom:N,...    one NUMA domain for each\n"
    "mask_ldom:HEX,... a mask of NUMA domains for each\n"
    "verbose           before any of these, with a comma: report each binding\n"
    "quiet             do not\n";

const char distribution_forms[] =
    "block             consecutive ranks share a node (the default)\n"
    "cyclic            deal ranks to the nodes one by one\n"
    "plane=N           deal them N at a time\n"
    "arbitrary         rank N runs on the Nth host of -w or SLURM_HOSTFILE\n"
    "\n"
    "  NODES:SOCKETS:CORES sets three levels, as in block:block or *:cyclic. The last two\n"
    "  are block, cyclic or fcyclic, and * keeps a default. A final ,Pack fills each node\n"
    "  before the next.\n";

const char gpu_bind_forms[] =
    "closest           each task sees the GPUs nearest to its CPUs\n"
    "per_task:N        each task sees N GPUs of its own\n"
    "single:N          N tasks share each GPU\n"
    "local-rank        each task sees all, and device SLURM_LOCALID is its near one\n"
    "none              each task sees all of the step's GPUs on its node\n"
    "map_gpu:GPU,...   one GPU for each local rank in turn; GPU*N repeats it\n"
    "mask_gpu:HEX,...  a mask of GPUs for each\n"
    "list:GPUS:...     ranges for each, as in list:0-1:2-3\n"
    "verbose           before any of these, with a comma: report each binding\n";

const char gres_forms[] = "gpu:N             N GPUs on each node\n"
                          "gpu:TYPE:N        N GPUs of this type\n"
                          "none              no GPUs\n";

const char hint_forms[] = "nomultithread     use one thread of each core; -c then counts cores\n"
                          "multithread       use every thread\n"
                          "compute_bound     bind to cores; -c counts cores\n"
                          "memory_bound      likewise, and deal tasks over NUMA domains\n";

const char mem_bind_forms[] =
    "local             only the memory next to the task's CPUs\n"
    "none              any memory (the default)\n"
    "rank              NUMA domain N for local rank N\n"
    "map_mem:N,...     one NUMA domain for each local rank in turn; N*COUNT repeats it\n"
    "mask_mem:HEX,...  a mask of NUMA domains for each\n"
    "list:DOMAINS:...  ranges for each, as in list:0-1:2-3\n"
    "prefer            before any of these, with a comma: use other memory when that is full\n"
    "verbose           likewise: report each binding\n"
    "quiet             do not\n";

const char mpi_forms[] =
    "pmix              offer PMIx, PMI-1 and PMI-2 at once (the default)\n"
    "pmi2              the same\n"
    "cray_shasta       Cray's PMI, in a step of Slurm's unless --backend=agents\n"
    "none              offer none of them\n";
