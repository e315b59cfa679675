/* Applying a list of choices, which a command and a line of its task list have in common. */
#ifndef OPTIONS_PARSER_H
#define OPTIONS_PARSER_H

#include "launcher/options/apply.h"

/* Options with their defaults, and that many empty parts. */
struct options *options_create(size_t part_count);

/* Applies those of `choices` that cover the part with this index, weakest first. Those that cover
 * the whole step take effect with part 0. */
bool parser_apply(struct parser *parser, const struct choices *choices, size_t index,
                  size_t written_part, struct error *error);

#endif
