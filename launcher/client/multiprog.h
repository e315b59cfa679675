/* The file of --multi-prog: each line has ranks, a program and its arguments. */
#ifndef CLIENT_MULTIPROG_H
#define CLIENT_MULTIPROG_H

#include "wire/proto/launch.h"

/* Adds the rules to the launch. Sets *task_count to what the highest rank implies, or to 0 if
 * a line for * leaves that open. `path` is for messages. */
bool multiprog_parse(const char *text, const char *path, struct launch *launch,
                     uint32_t *task_count, struct error *error);

#endif
