/* Each line of the input is a variable if it starts with a capital, or else an argument. */
#include "tests/options/fuzzing.h"

#include <ctype.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = without_paths(data, size);
    struct strings lines = {0}, argv = {0}, environment = {0};
    strings_split(&lines, text, "\n");
    strings_add(&argv, "pxrun");
    strings_add(&environment, "PXRUN_CONF=");
    for (size_t i = 0; i < lines.count; i++)
        strings_add(isupper((unsigned char)*lines.items[i]) ? &environment : &argv, lines.items[i]);
    try_command((int)argv.count, argv.items, environment.items);
    strings_free(&environment);
    strings_free(&argv);
    strings_free(&lines);
    free(text);
    return 0;
}
