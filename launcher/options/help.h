/* Text about the options, made from the table. The caller frees it. */
#ifndef OPTIONS_HELP_H
#define OPTIONS_HELP_H

char *help_for_usage(void);
char *help_for_every_day(void);
char *help_for_all(void);

/* The ways to finish "--cpu" or "--cpu-bind=co", one a line. Those of an option that needs a
 * value end in '='. Nothing for a value that the shell should complete as a file. */
char *help_to_complete(const char *word);

#endif
