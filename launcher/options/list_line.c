#include "launcher/options/list_line.h"

#include "launcher/options/arguments.h"
#include "launcher/options/lookup.h"
#include "launcher/options/parser.h"
#include "launcher/options/values.h"
#include "placement/request/setting_value.h"

#include <string.h>

#define KEY(key) (UINT64_C(1) << (key))
_Static_assert(SETTING_KEY_COUNT <= 64, "a set of keys fits in one word");

static const uint64_t TASK_COUNTS = KEY(SET_NTASKS) | KEY(SET_NTASKS_PER_NODE) |
                                    KEY(SET_NTASKS_PER_SOCKET) | KEY(SET_NTASKS_PER_CORE) |
                                    KEY(SET_NTASKS_PER_GPU) | KEY(SET_TASK_FOR_EACH_GPU);
static const uint64_t NODE_COUNTS = KEY(SET_NODES) | KEY(SET_NODELIST);
static const uint64_t CPU_COUNTS =
    KEY(SET_CPUS_PER_TASK) | KEY(SET_CORES_PER_TASK) | KEY(SET_CPUS_PER_GPU) | KEY(SET_WHOLE);
static const uint64_t GPU_COUNTS =
    KEY(SET_GPUS) | KEY(SET_GPUS_PER_NODE) | KEY(SET_GPUS_PER_SOCKET) | KEY(SET_GPUS_PER_TASK) |
    KEY(SET_GRES) | KEY(SET_NTASKS_PER_GPU) | KEY(SET_TASK_FOR_EACH_GPU);

static bool sizes_job(const struct choice *choice)
{
    return choice->source == FROM_ENVIRONMENT && choice->row->traits & JOB_COUNT &&
           starts_with(choice->origin, "SLURM_");
}

/* The command's -w names the nodes that the lines are spread over, unless it lays out ranks. */
static bool names_pool(const struct choices *command, const struct choice *choice)
{
    const struct choice *order = choices_find(command, "distribution");
    const bool names_hosts =
        choice->row->apply == apply_hosts || choice->row->apply == apply_host_file;
    return names_hosts && choice->row->key == SET_NODELIST &&
           !(order && starts_with(order->value, "arbitrary"));
}

/* The command has already given the notes, and acts on what concerns the whole list. */
struct choices *list_line_defaults(const struct choices *command)
{
    struct choices *defaults = xcalloc(1, sizeof *defaults);
    for (size_t i = 0; i < command->count; i++) {
        const struct choice *choice = &command->items[i];
        const struct option_row *row = choice->row;
        const bool is_needed = row->support == SUPPORTED || row->support == BY_SLURM_STEP;
        const bool reads_input = strcmp(row->name, "input") == 0;
        if (is_needed && !sizes_job(choice) && !names_pool(command, choice) &&
            !(row->traits & COMMAND_ONLY) && row->apply != apply_immediate &&
            !(reads_input && choice->source != FROM_COMMAND_LINE))
            choices_copy(defaults, choice);
    }
    return defaults;
}

void list_line_unset_variables(struct strings *environment)
{
    struct strings names = {0};
    for (const struct option_row *row = option_table; row->name; row++)
        if (row->variables && (row->traits & JOB_COUNT || strcmp(row->name, "log") == 0))
            strings_split(&names, row->variables, " ");
    for (size_t i = environment->count; i-- > 0;) {
        const char *entry = environment->items[i];
        for (size_t k = 0;
             (starts_with(entry, "SLURM_") || starts_with(entry, "PXRUN_")) && k < names.count;
             k++) {
            const char *rest =
                starts_with(entry, names.items[k]) ? entry + strlen(names.items[k]) : "";
            if (*rest == '=' || starts_with(rest, "_HET_GROUP_")) {
                strings_remove(environment, i);
                break;
            }
        }
    }
    strings_free(&names);
}

static bool check_line(const struct arguments *arguments, struct error *error)
{
    if (arguments->has_unknown) {
        *error = arguments->first_unknown;
        return false;
    }
    if (arguments->part_count > 1 || arguments->programs[0].count > 0)
        return fail_usage(error, "only options may stand before ' -- ', not '%.200s'",
                          arguments->programs[0].count ? arguments->programs[0].items[0] : ":");
    for (size_t i = 0; i < arguments->choices.count; i++) {
        const struct choice *choice = &arguments->choices.items[i];
        const bool names_component = strcmp(choice->row->name, "het-group") == 0;
        if (choice->row->traits & (COMMAND_ONLY | WHOLE_LIST) && !names_component)
            return fail_usage(error, "%s cannot be given for one line of a list", choice->origin);
    }
    return true;
}

/* Options that say the same in different units: the line's replaces the command's. */
static void remove_rivals(struct choices *weaker, const struct option_row *row)
{
    static const char *const rivals[][5] = {
        {"cpus-per-task", "cores-per-task", "cpus-per-gpu"},
        {"mem", "mem-per-cpu", "mem-per-gpu"},
        {"gpus", "gpus-per-task", "gpus-per-node", "gpus-per-socket", "gres"},
    };
    for (size_t group = 0; group < LENGTH_OF(rivals); group++) {
        bool is_member = false;
        for (size_t i = 0; i < LENGTH_OF(rivals[group]) && rivals[group][i]; i++)
            is_member |= strcmp(rivals[group][i], row->name) == 0;
        for (size_t i = 0; is_member && i < LENGTH_OF(rivals[group]) && rivals[group][i]; i++)
            choices_remove(weaker, option_named(rivals[group][i]));
    }
}

static uint64_t keys_given(const struct request *request)
{
    uint64_t keys = 0;
    for (size_t i = 0; i < request_setting_count(request); i++) {
        const struct setting *setting = request_setting(request, i);
        keys |= KEY(setting->key);
        if (setting->key == SET_TRES_PER_TASK && strstr(setting->value, "cpu"))
            keys |= KEY(SET_CPUS_PER_TASK);
        /* Shards and MPS are parts of GPUs. */
        if (setting->key == SET_TRES_PER_TASK &&
            (strstr(setting->value, "gpu") || strstr(setting->value, "shard") ||
             strstr(setting->value, "mps")))
            keys |= KEY(SET_GPUS_PER_TASK);
    }
    return keys;
}

static bool add_default(struct request *request, enum setting_key key, const char *value,
                        struct error *error)
{
    const struct setting setting = {key, value, {FROM_DEFAULT, "--each"}};
    return request_add(request, &setting, error);
}

static uint64_t number_given(const struct request *request, enum setting_key key)
{
    const struct setting_value *value = request_strongest(request, key);
    return value ? value->number : 0;
}

/* With no other count, --ntasks-per-gpu says how many lines share a GPU. */
static bool share_gpu(struct options *options, struct error *error)
{
    struct request **request = &options->parts[0].request;
    const uint64_t counts = keys_given(*request) & (TASK_COUNTS | NODE_COUNTS | GPU_COUNTS);
    if (counts != KEY(SET_NTASKS_PER_GPU))
        return true;
    options->each.gpu_sharers = (unsigned)number_given(*request, SET_NTASKS_PER_GPU);
    struct request *rest = request_copy_without(*request, SET_NTASKS_PER_GPU);
    request_destroy(*request);
    *request = rest;
    return add_default(rest, SET_GPUS_PER_TASK, "1", error);
}

static bool has_one_task(const struct request *request)
{
    const struct setting_value *nodes = request_strongest(request, SET_NODES);
    const struct setting_value *hosts = request_strongest(request, SET_NODELIST);
    if (request_strongest(request, SET_NTASKS))
        return number_given(request, SET_NTASKS) == 1;
    return number_given(request, SET_NTASKS_PER_NODE) == 1 &&
           (nodes ? nodes->most_nodes == 1 : hosts && hosts->names.count == 1);
}

/* What a line leaves unsaid is as small as can be, so that many lines run at once. */
static bool add_default_sizes(struct request *request, struct error *error)
{
    const uint64_t given = keys_given(request);
    bool good = true;
    if (!(given & TASK_COUNTS))
        good = add_default(request, given & NODE_COUNTS ? SET_NTASKS_PER_NODE : SET_NTASKS, "1",
                           error);
    else if (!(given & (NODE_COUNTS | KEY(SET_NTASKS) | KEY(SET_GPUS))))
        good = add_default(request, SET_NODES, "1", error);
    if (good && !(given & CPU_COUNTS))
        good = add_default(request, SET_CORES_PER_TASK, "1", error);
    if (good && !(given & KEY(SET_WHOLE)))
        good = add_default(request, SET_EXACT, "", error);
    return good && (given & GPU_COUNTS || add_default(request, SET_GRES, "none", error));
}

/* A line that names none, and whose command names none, may run in any. */
static bool add_component(struct request *request, const struct request *command,
                          const struct choices *line, struct error *error)
{
    const struct choice *own = choices_find(line, "het-group");
    if (own) {
        const struct setting setting = {SET_HET_GROUP, own->value, {own->source, own->origin}};
        return request_add(request, &setting, error);
    }
    const struct setting_value *group = request_strongest(command, SET_HET_GROUP);
    const bool was_typed = group && *group->setting->origin.name == '-';
    return !was_typed || request_add(request, group->setting, error);
}

static bool add_pool(struct request *request, const struct options *command, struct error *error)
{
    const struct choices *defaults = command->each.line_defaults;
    if (choices_find(defaults, "nodelist") || choices_find(defaults, "nodefile"))
        return true;
    const struct request *whole_list = command->parts[0].request;
    for (size_t i = 0; i < request_setting_count(whole_list); i++) {
        struct setting setting = *request_setting(whole_list, i);
        const bool is_pool =
            setting.key == SET_NODELIST && setting.origin.source != FROM_ENVIRONMENT;
        setting.key = SET_POOL;
        if (is_pool && !request_add(request, &setting, error))
            return false;
    }
    return true;
}

/* Leaves the notes that the command has not given. */
static void remove_old_notes(struct strings *notes, const struct strings *given)
{
    for (size_t i = notes->count; i-- > 0;)
        for (size_t j = 0; j < given->count; j++)
            if (strcmp(notes->items[i], given->items[j]) == 0) {
                strings_remove(notes, i);
                break;
            }
}

static bool fill_line(struct options *options, const struct options *command,
                      const struct choices *line, struct error *error)
{
    const struct choices *defaults = command->each.line_defaults;
    struct choices choices = {0};
    for (size_t i = 0; i < defaults->count; i++)
        choices_copy(&choices, &defaults->items[i]);
    for (size_t i = 0; i < line->count; i++)
        remove_rivals(&choices, line->items[i].row);
    for (size_t i = 0; i < line->count; i++)
        choices_copy(&choices, &line->items[i]);

    struct parser parser = {.options = options, .environment = &(struct strings){0}};
    options->input = xstrdup("none");
    bool good = parser_apply(&parser, &choices, 0, 0, error) && share_gpu(options, error);
    struct request *request = options->parts[0].request;
    good = good && add_default_sizes(request, error) && add_pool(request, command, error) &&
           add_component(request, command->parts[0].request, line, error);
    options->each.has_one_task = has_one_task(request);
    remove_old_notes(&options->notes, &command->notes);
    choices_free(&choices);
    return good;
}

struct options *options_for_line(const struct options *command, const char *text,
                                 struct error *error)
{
    static char *const no_words[] = {NULL};
    struct options *options = options_create(1);
    struct strings words = {0};
    struct arguments arguments = {0};
    const bool good = value_words(text, &words, error) &&
                      arguments_read(&arguments, words.items ? words.items : no_words, error) &&
                      check_line(&arguments, error) &&
                      fill_line(options, command, &arguments.choices, error);
    arguments_free(&arguments);
    strings_free(&words);
    if (good)
        return options;
    options_destroy(options);
    return NULL;
}
