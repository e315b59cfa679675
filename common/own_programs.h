/* The programs that are installed with pxrun, in libexec. */
#ifndef COMMON_OWN_PROGRAMS_H
#define COMMON_OWN_PROGRAMS_H

#include "common/error.h"

/* Does all that pxrun can do. The command itself only runs a step in the present job. */
#define FULL_PROGRAM_NAME "pxrun-full"

/* Its path, which the caller frees, or NULL. It also works in the build tree, and in an
 * installation that was moved. */
char *own_program_find(const char *name, struct error *error);

#endif
