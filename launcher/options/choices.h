/* Options as the user chose them, before any takes effect. */
#ifndef OPTIONS_CHOICES_H
#define OPTIONS_CHOICES_H

#include "launcher/options/table.h"

struct choice {
    const struct option_row *row;
    char *value; /* NULL if there is none */
    enum source source;
    char *origin; /* "--ntasks", "SLURM_NTASKS" or "/etc/pxrun.conf:3" */
    size_t part;  /* of `a : b`; 0 unless on the command line */
};

/* Weakest first. A zeroed list is empty. */
struct choices {
    struct choice *items;
    size_t count;
    size_t capacity;
};

/* Appends a choice, with copies of the strings. */
struct choice *choices_add(struct choices *choices, const struct option_row *row, const char *value,
                           enum source source, const char *origin);
/* Appends a copy. */
void choices_copy(struct choices *choices, const struct choice *choice);
/* Forgets every choice of this option: how a stronger source turns a flag off. */
void choices_remove(struct choices *choices, const struct option_row *row);
/* The strongest choice of the option with this name, or NULL. */
const struct choice *choices_find(const struct choices *choices, const char *name);
void choices_free(struct choices *choices);

/* Whether its value is this word, in either case. */
bool choice_says(const struct choice *choice, const char *word);
/* "--ntasks=4", "SLURM_NTASKS=4" or "ntasks = 4 (/etc/pxrun.conf:3)". The caller frees it. */
char *choice_describe(const struct choice *choice);
/* "--ntasks=4", wherever it came from. The caller frees it. */
char *choice_as_word(const struct choice *choice);
/* Puts the choice in front of the error's text, keeps its status and returns false. */
bool choice_fail(const struct choice *choice, struct error *error);
/* Fails with "CHOICE: expected ...", as a usage error. */
bool choice_expected(const struct choice *choice, const char *expected, struct error *error);
/* Reads its value as a whole number, or fails likewise. */
bool choice_number(const struct choice *choice, unsigned least, unsigned most, unsigned *number,
                   struct error *error);

#endif
