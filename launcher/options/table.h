/* The one table of options. Parsing, variables, pxrun.conf, --help, completion, the salloc line
 * and the test of the manual are all loops over it. */
#ifndef OPTIONS_TABLE_H
#define OPTIONS_TABLE_H

#include "placement/request/request.h"

enum support {
    SUPPORTED,
    FOR_ALLOCATION, /* accepted: it only concerns getting a job */
    BY_SLURM_STEP,  /* passed on to the srun that carries out the plan */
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
    JOB_COUNT = 1 << 5,    /* Slurm's variable for it sizes the job, and not a line of --each */
    WHOLE_LIST = 1 << 6,   /* not on a line of --each */
    INHERITED = 1 << 7,    /* a PLUGIN option that also holds for the children of MPI_Comm_spawn */
    OF_PLUGIN = 1 << 8,    /* the choice's origin has the name */
};

/* What is answered at once, whatever else is asked. */
enum option_question { NO_QUESTION, ASKS_HELP, ASKS_USAGE, ASKS_VERSION, ASKS_COMPLETION };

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

    enum support support;
    enum scope scope;
    apply_function *apply; /* NULL if there is nothing to do */
    enum setting_key key;  /* for what is passed on to placement */
    size_t field;          /* for what is stored: an offset into struct options */
    bool field_is_text;    /* which options_destroy() frees */
    unsigned least, most;  /* for a number */
    enum option_question question;

    const char *variables; /* separated by spaces, weakest first */
    const char *old_name;
    const char *forms; /* the answer to --NAME=help: a form at the start of each line */
    unsigned traits;
    unsigned since;      /* the release that added it; 0 for the first */
    const char *heading; /* of this row and those that follow */
};

/* Ends with a row that has no name. */
extern const struct option_row option_table[];
/* Stands for any option of a plugin of srun. */
extern const struct option_row plugin_option_row;

static inline bool option_is_flag(const struct option_row *row)
{
    return row->value[0] == '\0';
}

static inline bool option_needs_value(const struct option_row *row)
{
    return row->value[0] == '=';
}

#endif
