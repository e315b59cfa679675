/* Finds the lines of a list that would not do what their author meant. What is read here can only
 * refuse a line: one that runs is read by bash alone. */
#ifndef EACH_SHELL_CHECK_H
#define EACH_SHELL_CHECK_H

#include "common/buffer.h"
#include "common/error.h"

#include <stdint.h>

/* The first place that matches and is neither quoted nor escaped, or NULL. */
const char *shell_find_unquoted(const char *line, bool (*matches)(const char *rest));

bool shell_check_command(const char *command, bool has_several_tasks, struct error *error);
/* For the command of a line with options, which looks like pxrun's own command line. */
bool shell_check_one_program(const char *command, struct error *error);
/* Refuses a directive of another tool's that would have changed what runs. */
bool shell_check_comment(const char *comment, struct error *error);

/* Collects commands, so that one bash can parse them all. A zeroed one is ready. */
struct syntax_check {
    struct buffer commands;
    struct buffer bad_lines; /* their numbers, each a uint64_t */
};

void syntax_check_add(struct syntax_check *check, uint64_t line_number, const char *command);
/* Afterwards only `bad_lines` is left to be freed. */
void syntax_check_finish(struct syntax_check *check);

#endif
