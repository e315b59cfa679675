/* Host files and repeat counts, turned into the plain host lists that placement takes. */
#ifndef OPTIONS_HOSTS_H
#define OPTIONS_HOSTS_H

#include "common/error.h"

/* "a*2 b" becomes "a,a,b". The caller frees the result, which is NULL on failure. */
char *hosts_from_text(const char *text, struct error *error);
/* The same for the lines of a file. */
char *hosts_from_file(const char *path, struct error *error);

#endif
