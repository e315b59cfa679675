/* Where records go unless --log says otherwise: $XDG_STATE_HOME/pxrun, a file for each job. */
#ifndef RECORDS_STATE_H
#define RECORDS_STATE_H

#include "common/strings.h"

#include <stdbool.h>

enum { DAYS_TO_KEEP_RECORDS = 90 };

/* The folder by this process's environment, or NULL if there is no home. The caller frees it. */
char *state_folder(void);
/* Whether this user could make the folder, and files in it. */
bool state_can_be_written(const char *folder);
/* A job's file there. Clusters may share a home, so the name has the cluster's, which may be NULL.
 * The caller frees the path. */
char *state_path(const char *folder, const char *job_id, const char *cluster);
/* Appends the files of all jobs that had this number, the most recently written first. */
void state_find(const char *folder, const char *job_id, struct strings *paths);
/* Removes the jobs' files in the folder of `path` that have not been written for too long. */
void state_remove_old(const char *path);

#endif
