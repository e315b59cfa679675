/* What lines with the same options share. Working that out copies the whole environment, so it is
 * done once for all of them. */
#ifndef EACH_LINE_OPTIONS_H
#define EACH_LINE_OPTIONS_H

#include "launcher/client/files.h"
#include "launcher/options/options.h"

struct line_options {
    char *text; /* what stands before " -- ", or "" */
    struct options *options;
    struct submission submission; /* with {} and {#} still in it, and perhaps no program */
    struct client_files files;    /* only for output */
    unsigned users;
    bool was_submitted;
};

struct options_cache;

struct options_cache *options_cache_create(const struct options *command);
void options_cache_destroy(struct options_cache *cache);

/* Release the result. It outlives the cache. */
struct line_options *options_cache_get(struct options_cache *cache, const char *text,
                                       struct error *error);
void line_options_release(struct line_options *shared);

#endif
