/* The % patterns of --input, --output and --error. */
#ifndef COMMON_FILENAME_H
#define COMMON_FILENAME_H

#include "common/strings.h"

#include <stdint.h>
#include <sys/types.h>

struct filename_values {
    const struct strings *environment; /* for the job's numbers and the user */
    const char *directory;             /* where a relative name starts; NULL for here */
    const char *job_name;
    uint64_t step;
    uint32_t rank, node_number;
    const char *node_name;
};

/* Whether the name differs from task to task or node to node. */
bool filename_is_per_task(const char *pattern);
/* Whether it differs even between the tasks of a node. */
bool filename_is_per_rank(const char *pattern);

/* The caller frees the path. */
char *filename_expand(const char *pattern, const struct filename_values *values);

/* A pattern in which only the job's number is filled in. The caller frees it. */
char *filename_expand_job(const char *pattern, const struct strings *environment);

/* A pattern for the same file, wherever a relative name would start. The caller frees it. */
char *filename_make_absolute(const char *pattern);

/* Makes the folders before each slash of the path, as far as it can. */
void filename_make_folders(const char *path, mode_t mode);

/* Opens a file for output, and makes its folders if they are missing. Leaves errno set. */
int filename_open_output(const char *path, bool append);

#endif
