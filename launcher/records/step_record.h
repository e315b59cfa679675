/* A step's record as JSON. docs/records.md lists the keys. */
#ifndef RECORDS_STEP_RECORD_H
#define RECORDS_STEP_RECORD_H

#include "wire/proto/record_messages.h"

#include <jansson.h>

const char *step_result_name(enum step_result result);

/* Adds the record's keys to `json`, and returns that. */
json_t *step_record_to_json(const struct step_record *record, json_t *json);
/* Adds the keys that a record has once it has ended, as far as they are known before. */
void step_record_add_usage(const struct step_record *record, json_t *json);
/* Its line in a log, which the caller frees. */
char *step_record_text(const struct step_record *record);

#endif
