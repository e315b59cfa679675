/* Shared by the fuzzers of options and files. */
#ifndef TESTS_OPTIONS_FUZZING_H
#define TESTS_OPTIONS_FUZZING_H

#include "common/memory.h"
#include "launcher/options/options.h"

#include <assert.h>
#include <string.h>

/* A copy of the input that names no file in another folder: a '/' stays only in "gres/gpu". */
static inline char *without_paths(const uint8_t *data, size_t size)
{
    char *text = xcalloc(size + 1, 1);
    for (size_t i = 0; i < size; i++) {
        const bool in_gres = i > 0 && data[i - 1] == 's';
        text[i] = (char)(data[i] == '/' && !in_gres ? '_' : data[i]);
    }
    return text;
}

/* Any command gives options or a message. */
static inline void try_command(int argc, char *const argv[], char *const environment[])
{
    struct error error = {0};
    struct options *options = options_parse(argc, argv, environment, &error);
    assert(options || (error.status != 0 && *error.text));
    assert(!options || options->action != ACTION_RUN || options->parts[0].argv.count > 0);
    options_destroy(options);
}

#endif
