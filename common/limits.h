/* Limits on input, each above what the largest machines need. pxrun(1) lists them. */
#ifndef COMMON_LIMITS_H
#define COMMON_LIMITS_H

enum {
    MAX_NODES = 1 << 18,
    MAX_TASKS = 1 << 24,
    MAX_TASKS_PER_NODE = 1 << 15, /* PMIx keeps a local rank in 16 bits */
    MAX_CPUS = 1 << 14,           /* on one node */
    MAX_GPUS = 1 << 10,           /* on one node */
    MAX_PARTS = 1 << 10,          /* programs in one step */
    MAX_HOST_NAME = 255,
    MAX_TEXT_FILE = 16 << 20, /* pxrun.conf, host files, --multi-prog */
};

#endif
