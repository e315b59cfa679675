/* A record of each command's step when it starts, and one when it ends. They go to the client,
 * and to the job's file unless the client keeps a log of its own. */
#ifndef HUB_RECORDS_H
#define HUB_RECORDS_H

#include "launcher/hub/command.h"

#include <jansson.h>

struct records *records_create(struct hub *hub);
void records_take_start(struct command *command);
void records_take_usage(const struct step *step, uint64_t cpu_microseconds, uint64_t max_rss_kib,
                        uint32_t max_rss_rank);
/* A step that was never launched gets a record only if it is a line of a list. */
void records_take_end(struct command *command, const struct exit_summary *summary);
void records_amend(struct records *records, const struct record_amendment *amendment);
/* The hub is leaving, and what still runs ends with it. */
void records_take_leaving(struct records *records, enum step_result result, const char *reason);
/* The latest ended steps, which the job's file may not have yet. */
json_t *records_list_recent(const struct records *records);

#endif
