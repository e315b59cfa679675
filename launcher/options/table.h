/* The one table of options. Parsing, variables, pxrun.conf, --help, completion, the salloc line
 * and the test of the manual are all loops over it. */
#ifndef OPTIONS_TABLE_H
#define OPTIONS_TABLE_H

#include "placement/request/request.h"

enum fate {
    HONOURED,
    FOR_ALLOCATION, /* accepted: it only concerns getting a job */
    NO_EFFECT,      /* accepted with a note */
    REFUSED,        /* only srun can do it */
};

/* Which programs of `a : b` an option covers. */
enum scope {
    WHOLE_STEP,
    EVERY_PART, /* likewise, but it is stored with each part */
    ITS_PART,
    ITS_PART_AND_LATER,
};

enum trait {
    EVERYDAY = 1 << 0,     /* in the short --help */
    NOT_SRUN = 1 << 1,     /* pxrun's own */
    SHAPES_JOB = 1 << 2,   /* honoured, and salloc needs it too */
    COMMAND_ONLY = 1 << 3, /* no default in pxrun.conf */
    FILE_ONLY = 1 << 4,    /* only in pxrun.conf */
    PRINTS = 1 << 5,       /* answered at once, whatever else is asked */
};

struct choice;
struct parser;

typedef bool apply_function(struct parser *parser, const struct choice *choice,
                            struct error *error);

struct option_row {
    const char *name;
    char letter;
    /* As --help shows it: "", "=N" or "[=N]". Words between bars are the possible values. */
    const char *value;
    const char *help; /* for NO_EFFECT and REFUSED, the reason */

    enum fate fate;
    enum scope scope;
    apply_function *apply; /* NULL if there is nothing to do */
    enum setting_key key;  /* for what is passed on to placement */
    size_t field;          /* for what is stored: an offset into struct options */

    const char *variables; /* separated by spaces, weakest first */
    const char *old_name;
    const char *forms; /* the answer to --NAME=help: a form at the start of each line */
    unsigned traits;
    const char *heading; /* of this row and those that follow */
};

/* Ends with a row that has no name. */
extern const struct option_row option_table[];

static inline bool option_is_flag(const struct option_row *row)
{
    return row->value[0] == '\0';
}

static inline bool option_needs_value(const struct option_row *row)
{
    return row->value[0] == '=';
}

#endif
