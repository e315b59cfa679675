#include "launcher/options/parts.h"

#include "common/limits.h"
#include "common/memory.h"
#include "common/number.h"

#include <string.h>

static const struct choice *find_group(const struct arguments *arguments, size_t written_part)
{
    for (size_t i = arguments->choices.count; i-- > 0;) {
        const struct choice *choice = &arguments->choices.items[i];
        if (choice->part == written_part && strcmp(choice->row->name, "het-group") == 0)
            return choice;
    }
    return NULL;
}

static const struct strings *find_program(const struct arguments *arguments, size_t written_part)
{
    while (arguments->programs[written_part].count == 0 && written_part + 1 < arguments->part_count)
        written_part++;
    return &arguments->programs[written_part];
}

/* Ranks follow the components' numbers, and not the order on the line. */
static bool add_part(struct part_sources *parts, const struct part_source *part,
                     struct error *error)
{
    if (parts->count == MAX_PARTS)
        return fail_usage(error, "more than the limit of %d programs in one step", MAX_PARTS);
    size_t index = parts->count;
    while (part->has_component && index > 0 && parts->items[index - 1].component > part->component)
        index--;
    if (part->has_component && index > 0 && parts->items[index - 1].component == part->component)
        return fail(error,
                    "component %zu is named twice; each side of a ':' needs components of its own, "
                    "in --het-group",
                    part->component);
    parts->items = xreallocarray(parts->items, parts->count + 1, sizeof *parts->items);
    memmove(&parts->items[index + 1], &parts->items[index],
            (parts->count++ - index) * sizeof *parts->items);
    parts->items[index] = *part;
    return true;
}

static bool scan_range(const char **text, uint64_t *first, uint64_t *last)
{
    if (!number_scan(text, UINT32_MAX, first))
        return false;
    *last = *first;
    if (**text == '-') {
        ++*text;
        if (!number_scan(text, UINT32_MAX, last))
            return false;
    }
    return *first <= *last && (**text == ',' || !**text);
}

static bool add_group(struct part_sources *parts, struct part_source part,
                      const struct choice *group, struct error *error)
{
    part.component_origin = group->origin;
    for (const char *text = group->value;; text++) {
        uint64_t first, last;
        if (!scan_range(&text, &first, &last))
            return choice_expected(group, "components such as 0 or 1,3-5", error);
        for (part.component = first; part.component <= last; part.component++)
            if (!add_part(parts, &part, error))
                return choice_fail(group, error);
        if (!*text)
            return true;
    }
}

static bool check_components(const struct part_sources *parts, size_t component_count,
                             struct error *error)
{
    const struct part_source *last = &parts->items[parts->count - 1];
    if (component_count == 0 || last->component < component_count)
        return true;
    return fail(error, "%s asks for component %zu, but the job's are 0 to %zu",
                last->component_origin, last->component, component_count - 1);
}

bool parts_list(const struct arguments *arguments, size_t component_count,
                struct part_sources *parts, struct error *error)
{
    const bool has_components =
        component_count > 0 || choices_find(&arguments->choices, "het-group");
    for (size_t written = 0; written < arguments->part_count; written++) {
        const struct part_source part = {
            .written_part = written,
            .argv = find_program(arguments, written),
            .has_component = has_components,
            .component = written,
            .component_origin = "':'",
        };
        const struct choice *group = find_group(arguments, written);
        if (!(group ? add_group(parts, part, group, error) : add_part(parts, &part, error)))
            return false;
    }
    return check_components(parts, component_count, error);
}
