/* The options that the site's SPANK plugins add to srun. srun is asked once, and only when a line
 * has an option that pxrun does not know. */
#ifndef SLURM_PLUGIN_OPTIONS_H
#define SLURM_PLUGIN_OPTIONS_H

#include <stdbool.h>

enum plugin_value {
    PLUGIN_NO_VALUE,
    PLUGIN_SOME_VALUE,
    PLUGIN_OPTIONAL_VALUE,
    PLUGIN_NEEDED_VALUE
};

struct plugin_option {
    char *name; /* without its dashes */
    enum plugin_value value;
};

/* The option with this name, or the only one that starts so; NULL if there is none, or no srun. */
struct plugin_option *slurm_plugin_option(const char *prefix);
/* Whether the next word is its value, where none is attached. */
bool slurm_plugin_option_needs_value(struct plugin_option *option);

#endif
