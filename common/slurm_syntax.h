/* The grammar that slurm.conf, gres.conf and Slurm's other files share. */
#ifndef COMMON_SLURM_SYNTAX_H
#define COMMON_SLURM_SYNTAX_H

#include "common/buffer.h"
#include "common/strings.h"

/* Takes a line off the text, and replaces `words` by its names and values in turn. Returns false at
 * the end, and leaves `words` empty. */
bool slurm_syntax_next_line(const char **cursor, struct strings *words);
/* The value of that name, in any case, among a line's words; or NULL. */
const char *slurm_syntax_value(const struct strings *words, const char *name);

/* Appends the file, with the files that it includes in the place of those lines. It may block. */
bool slurm_syntax_read_file(struct buffer *text, const char *path);
/* `name` itself if it is absolute, or else that file in the folder of `path`. */
char *path_beside(const char *path, const char *name);

#endif
