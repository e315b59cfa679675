/* pxrun: reads the options and does what they ask. */
#include "launcher/options/options.h"
#include "launcher/preview/preview.h"

#include <stdio.h>
#include <unistd.h>

static bool act(const struct options *options, struct error *error)
{
    if (options->action == ACTION_PRINT)
        return fputs(options->text, stdout) >= 0 || fail_errno(error, "cannot write");
    struct allocation *allocation = preview_load_allocation(options, error);
    const bool shown = allocation && preview(options, allocation, error);
    allocation_destroy(allocation);
    return shown;
}

int main(int argc, char *argv[])
{
    struct error error;
    struct options *options = options_parse(argc, argv, environ, &error);
    for (size_t i = 0; options && !options->quiet && i < options->notes.count; i++)
        fprintf(stderr, "pxrun: note: %s\n", options->notes.items[i]);
    const bool done = options && act(options, &error);
    options_destroy(options);
    if (!done)
        fprintf(stderr, "pxrun: %s\n", error.text);
    return done ? 0 : (int)error.status;
}
