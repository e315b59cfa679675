/* --multi-prog files. In a rule's words, the step server expects only %t, %o and %%. */
#include "common/memory.h"
#include "launcher/client/multiprog.h"

#include <stdlib.h>
#include <string.h>

static void check_patterns(const char *word)
{
    for (; (word = strchr(word, '%')); word += 2)
        if (!word[1] || !strchr("to%", word[1]))
            abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = xstrndup((const char *)data, size);
    struct launch launch = {0};
    uint32_t task_count, offset;
    if (multiprog_parse(text, "file", &launch, &task_count, &(struct error){0})) {
        if (!launch_rule_for(&launch, task_count ? task_count - 1 : 0, &offset))
            abort();
        for (size_t i = 0; i < launch.rule_count; i++)
            for (size_t k = 0; k < launch.rules[i].argv.count; k++)
                check_patterns(launch.rules[i].argv.items[k]);
    }
    launch_free(&launch);
    free(text);
    return 0;
}
