/* A record of each command's step when it starts, and one when it ends. They go to the client,
 * and to the job's file unless the client keeps a log of its own. */
#ifndef HUB_RECORDS_H
#define HUB_RECORDS_H

#include "launcher/hub/command.h"

#include <jansson.h>

struct records *records_create(struct hub *hub);
void records_take_start(struct command *command);
void records_take_usage(const struct step *step, const struct step_usage *more);
/* Saves the usage so far, since Slurm may kill the hub along with the tasks. */
void records_take_job_ending(struct command *command);
/* A step that was never launched has only this record. */
void records_take_end(struct command *command, const struct exit_summary *summary);
void records_amend(struct records *records, const struct record_amendment *amendment);
/* The hub is leaving, and what still runs ends with it. */
void records_take_leaving(struct records *records, enum step_result result, const char *reason);
/* The latest ended steps, which the job's file may not have yet. */
json_t *records_list_recent(const struct records *records);

#endif
