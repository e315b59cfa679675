#include "launcher/client/submission.h"

#include "common/environment.h"
#include "common/filename.h"
#include "common/limits.h"
#include "common/memory.h"
#include "common/number.h"
#include "launcher/client/backend_request.h"
#include "launcher/client/multiprog.h"
#include "launcher/client/terminal.h"
#include "launcher/options/lines.h"
#include "launcher/records/state.h"
#include "launcher/slurm/enclosing.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_quote(char character)
{
    return character == '"' || character == '\'';
}

/* Splits at the commas that are not in quotes. As under srun, only the quotes around a whole item
 * are dropped: any others belong to its value. */
static void split_export(const char *text, struct strings *items)
{
    while (*(text += strspn(text, ","))) {
        const char *end = text;
        for (; *end && *end != ','; end++)
            if (is_quote(*end) && strchr(end + 1, *end))
                end = strchr(end + 1, *end);
        const size_t length = (size_t)(end - text);
        const size_t quoted = length > 1 && is_quote(*text) && end[-1] == *text;
        strings_adopt(items, xstrndup(text + quoted, length - 2 * quoted));
        text = end;
    }
}

static bool is_keyword(const char *item)
{
    return strcasecmp(item, "ALL") == 0 || strcasecmp(item, "NONE") == 0 ||
           strcasecmp(item, "NIL") == 0;
}

static bool export_variables(const char *export, struct program *program, struct error *error)
{
    struct strings *environment = &program->environment;
    static const char *const always[] = {"SLURM*", "SPANK_*", "PXRUN_*", NULL};
    struct strings items = {0};
    split_export(export ? export : "ALL", &items);
    bool all = false, well_formed = true;
    for (size_t i = 0; i < items.count; i++)
        all |= strcasecmp(items.items[i], "ALL") == 0;
    for (char **entry = environ; *entry; entry++)
        if (all || entry_matches(*entry, always))
            strings_add(environment, *entry);
    for (size_t i = 0; i < items.count; i++) {
        const char *item = items.items[i];
        if (*item == '=')
            well_formed = fail_usage(
                error, "--export=%s: '%s' has no name; write NAME or NAME=VALUE", export, item);
        else if (strcspn(item, "\"'{}[]") < strcspn(item, "="))
            well_formed = fail_usage(error,
                                     "--export=%s: %s is no variable; to keep a comma in a value, "
                                     "put quotes around its whole item, as in \"ALL,'X=a,b'\"",
                                     export, item);
        else if (strchr(item, '='))
            environment_put(environment, item);
        else if (!is_keyword(item) && getenv(item))
            environment_set(environment, item, getenv(item));
        if (!is_keyword(item))
            strings_add(&program->exported, item);
    }
    strings_free(&items);
    return well_formed;
}

static void describe_options(const struct request *request, struct strings *variables)
{
    static const char *const names[SETTING_KEY_COUNT] = {
        [SET_NTASKS_PER_NODE] = "SLURM_NTASKS_PER_NODE",
        [SET_NTASKS_PER_SOCKET] = "SLURM_NTASKS_PER_SOCKET",
        [SET_NTASKS_PER_CORE] = "SLURM_NTASKS_PER_CORE",
        [SET_NTASKS_PER_GPU] = "SLURM_NTASKS_PER_GPU",
        [SET_GPUS] = "SLURM_GPUS",
        [SET_GPUS_PER_NODE] = "SLURM_GPUS_PER_NODE",
        [SET_GPUS_PER_SOCKET] = "SLURM_GPUS_PER_SOCKET",
        [SET_GPUS_PER_TASK] = "SLURM_GPUS_PER_TASK",
        [SET_TRES_PER_TASK] = "SLURM_TRES_PER_TASK",
        [SET_CPUS_PER_GPU] = "SLURM_CPUS_PER_GPU",
        [SET_THREADS_PER_CORE] = "SLURM_THREADS_PER_CORE",
        [SET_OVERCOMMIT] = "SLURM_OVERCOMMIT",
    };
    for (size_t i = 0; i < request_setting_count(request); i++) {
        const struct setting *setting = request_setting(request, i);
        if (setting->origin.source != FROM_COMMAND_LINE)
            continue;
        if (names[setting->key])
            environment_set(variables, names[setting->key], *setting->value ? setting->value : "1");
        else if (setting->key == SET_HINT && strstr(setting->value, "nomultithread"))
            environment_set(variables, names[SET_THREADS_PER_CORE], "1");
    }
}

static bool describe_program(const struct part *part, struct program *program, struct error *error)
{
    strings_add_all(&program->argv, part->argv.items);
    describe_options(part->request, &program->option_variables);
    program->directory_was_asked = part->directory != NULL;
    if (part->directory && *part->directory == '/') {
        program->directory = xstrdup(part->directory);
    } else {
        char *here = getcwd(NULL, 0);
        if (!here)
            return fail_errno(error, "cannot tell the working directory (name one with -D)");
        program->directory =
            part->directory ? xasprintf("%s/%s", here, part->directory) : xstrdup(here);
        free(here);
        /* PWD may hold no "." or "..". A folder that only the nodes have stays as it is. */
        char *resolved = part->directory ? realpath(program->directory, NULL) : NULL;
        if (resolved) {
            free(program->directory);
            program->directory = resolved;
        }
    }
    return export_variables(part->export, program, error);
}

static bool describe_umask(struct launch *launch, struct error *error)
{
    const char *asked = getenv("SLURM_UMASK");
    launch->umask = umask(0);
    umask(launch->umask);
    if (!asked || !*asked || getenv("SLURM_STEP_ID")) /* an enclosing srun wrote it, long ago */
        return true;
    char *end;
    const unsigned long mask = strtoul(asked, &end, 8);
    launch->umask = (uint32_t)mask;
    return (!*end && mask <= ACCESSPERMS) ||
           fail_usage(error, "SLURM_UMASK=%s: expected an octal mask, such as 022", asked);
}

static bool describe_limits(const char *propagate, struct launch *launch, struct error *error)
{
    launch->limits_were_asked = propagate != NULL;
    struct strings names = {0};
    strings_split(&names, propagate ? propagate : "ALL", ", ");
    bool well_formed = true;
    for (size_t i = 0; i < names.count && well_formed; i++) {
        const char *name = names.items[i];
        name += strncasecmp(name, "RLIMIT_", strlen("RLIMIT_")) == 0 ? strlen("RLIMIT_") : 0;
        well_formed = strcasecmp(name, "NONE") == 0;
        for (size_t k = 0; k < NAMED_LIMIT_COUNT; k++) {
            struct rlimit limit;
            if ((strcasecmp(name, "ALL") == 0 || strcasecmp(name, named_limits[k].name) == 0) &&
                getrlimit(named_limits[k].resource, &limit) == 0) {
                launch->limits[named_limits[k].resource] =
                    (struct resource_limit){true, limit.rlim_cur};
                well_formed = true;
            }
        }
        if (!well_formed)
            fail_usage(error,
                       "--propagate=%s: '%s' is no limit; write ALL, NONE or some of "
                       "AS,CORE,CPU,DATA,FSIZE,MEMLOCK,NOFILE,NPROC,RSS,STACK",
                       propagate, name);
    }
    strings_free(&names);
    return well_formed;
}

/* Sets *client_file for a file that all tasks share. */
static struct route route_for(const char *text, const char **client_file)
{
    uint64_t rank;
    if (!text || strcasecmp(text, "all") == 0 || strcmp(text, "-") == 0)
        return (struct route){.kind = ROUTE_CLIENT};
    if (strcasecmp(text, "none") == 0 || strcmp(text, "/dev/null") == 0)
        return (struct route){.kind = ROUTE_NOWHERE};
    if (number_parse(text, UINT32_MAX, &rank))
        return (struct route){.kind = ROUTE_ONE_RANK, .rank = (uint32_t)rank};
    if (filename_is_per_task(text))
        return (struct route){.kind = ROUTE_FILE, .pattern = xstrdup(text)};
    *client_file = text;
    return (struct route){.kind = ROUTE_CLIENT};
}

static bool input_is_empty(void)
{
    struct stat input, null;
    return fstat(STDIN_FILENO, &input) == 0 && S_ISCHR(input.st_mode) &&
           stat("/dev/null", &null) == 0 && input.st_rdev == null.st_rdev;
}

static const char *output_of(const struct part *part, enum stream stream)
{
    const char *text = stream == STREAM_ERROR && part->error ? part->error : part->output;
    return text ? text : "all";
}

/* The client has one file for a stream. Where programs differ, their nodes append to files that it
 * has only made. */
static void route_output(const struct options *options, struct launch *launch, enum stream stream,
                         struct client_files *files)
{
    const struct part *first = &options->parts[0];
    bool are_alike = true;
    for (size_t i = 1; i < options->part_count; i++)
        for (enum stream each = 0; each < STREAM_COUNT; each++)
            are_alike &= strcmp(output_of(&options->parts[i], each), output_of(first, each)) == 0;
    if (are_alike) {
        launch->output[stream] = route_for(output_of(first, stream), &files->output[stream]);
        return;
    }
    for (size_t i = 0; i < options->part_count; i++) {
        const char *shared = NULL;
        struct route *route = &launch->programs[i].output[stream];
        *route = route_for(output_of(&options->parts[i], stream), &shared);
        if (shared)
            *route = (struct route){.kind = ROUTE_FILE,
                                    .pattern = filename_make_absolute(shared),
                                    .is_shared = true,
                                    .appends = true};
        files->are_made_for_programs |= shared != NULL;
    }
}

static bool describe_streams(const struct options *options, struct launch *launch,
                             struct client_files *files, struct error *error)
{
    const struct part *last = &options->parts[options->part_count - 1];
    launch->pty = options->pty && isatty(STDIN_FILENO);
    launch->unbuffered = options->unbuffered || options->pty;
    if (launch->pty) {
        launch->input = launch->output[STREAM_OUTPUT] = (struct route){.kind = ROUTE_ONE_RANK};
        launch->output[STREAM_ERROR].kind = ROUTE_NOWHERE;
        terminal_size(&launch->rows, &launch->columns);
        return !(options->input || last->output || last->error || options->label) ||
               fail(error, "--pty gives rank 0 the terminal, so drop --input, --output, --error "
                           "and --label");
    }
    launch->label = options->label;
    launch->input = route_for(options->input, &files->input);
    if (launch->input.kind != ROUTE_FILE && !files->input && input_is_empty() &&
        launch->input.rank == 0)
        launch->input.kind = ROUTE_NOWHERE;
    for (enum stream stream = 0; stream < STREAM_COUNT; stream++)
        route_output(options, launch, stream, files);
    const char *output = files->output[STREAM_OUTPUT], *errors = files->output[STREAM_ERROR];
    launch->shows_prompts = !output && isatty(STDOUT_FILENO);
    launch->is_for_one_file = output && errors && strcmp(output, errors) == 0;
    return true;
}

bool submission_read_multiprog(const struct options *options, struct launch *launch,
                               struct error *error)
{
    const struct part *part = &options->parts[0];
    const char *path = part->argv.items[0];
    struct lines file = {0};
    uint32_t implied = 0;
    bool read =
        lines_open(&file, path, error) && multiprog_parse(file.rest, path, launch, &implied, error);
    lines_close(&file);
    for (size_t i = 0; i < request_setting_count(part->request); i++) {
        const struct setting *setting = request_setting(part->request, i);
        if (setting->key == SET_NTASKS || setting->key == SET_NTASKS_PER_NODE ||
            setting->key == SET_NTASKS_PER_GPU)
            implied = 0;
    }
    if (read && implied > 0) {
        char *count = xasprintf("%u", implied);
        read = request_add(part->request,
                           &(struct setting){SET_NTASKS, count, {FROM_COMMAND_LINE, path}}, error);
        free(count);
    }
    return read;
}

static char *copy_or_null(const char *text)
{
    return text ? xstrdup(text) : NULL;
}

static char *script_or_null(const char *path)
{
    return path && *path ? xstrdup(path) : NULL;
}

/* The lines of a list bring their own programs. */
static const char *program_name(const struct options *options)
{
    const struct strings *argv = &options->parts[0].argv;
    return argv->count > 0 ? basename(argv->items[0]) : "";
}

static char *job_name_of(const struct options *options)
{
    const char *name = options->job_name ? options->job_name : getenv("SLURM_JOB_NAME");
    return xstrdup(name ? name : program_name(options));
}

static void add_number(struct launch *launch, const char *name, unsigned number)
{
    char *text = xasprintf("%u", number);
    plugin_settings_add(&launch->settings, name, text)->is_inherited = true;
    free(text);
}

static void describe_survival(const struct options *options, const struct client_files *files,
                              struct submission *submission)
{
    enum { DEFAULT_LEASE = 25 };
    struct policy *policy = &submission->policy;
    struct launch *launch = &submission->launch;
    policy->hang_timeout = options->hang_timeout;
    policy->retries = options->retries;
    policy->lease = given_or(options->hub.node_timeout, DEFAULT_LEASE);
    policy->errors_are_filed = files->output[STREAM_ERROR] != NULL;
    policy->grants_last_words = (options->retries > 0 || plugin_option(launch, "torch")) &&
                                policy->bad_exit != BAD_EXIT_IGNORED;
    if (policy->grants_last_words)
        policy->bad_exit = BAD_EXIT_ENDS_STEP;
    if (policy->grants_last_words && options->retries > 0)
        policy->no_kill = false; /* the others would wait for the lost ranks, and no try follow */
    if (options->hang_timeout)
        add_number(launch, "hang-timeout", options->hang_timeout);
    if (options->retries)
        add_number(launch, "retries", options->retries);
}

bool submission_build(const struct options *options, struct submission *submission,
                      struct client_files *files, struct error *error)
{
    *submission = (struct submission){
        .policy = {.bad_exit = options->bad_exit,
                   .oom_ends_step =
                       options->oom_kill_step ? *options->oom_kill_step == '1' : NOT_GIVEN,
                   .no_kill = options->no_kill,
                   .kill_wait = options->kill_wait,
                   .time_limit = options->time_limit,
                   .wait = options->wait,
                   .immediate = options->immediate,
                   .immediate_wait = options->immediate_wait,
                   .explain = options->explain,
                   .verbose = options->verbose > 0,
                   .has_log = options->log != NULL},
        .label = xstrdup(options->job_name ? options->job_name : program_name(options)),
        .state_folder = options->log || options->no_log ? NULL : state_folder(),
        .open_mode = options->open_mode,
        .prolog = copy_or_null(options->prolog),
        .epilog = copy_or_null(options->epilog),
        .outer_step = job_outer_step(),
        .client_node = job_outer_node() ? xstrdup(job_outer_node()) : NULL,
        .part_count = options->part_count,
        .parts = xcalloc(options->part_count, sizeof(struct part_settings)),
        .launch = {.program_count = options->part_count,
                   .programs = xcalloc(options->part_count, sizeof(struct program)),
                   .job_name = job_name_of(options),
                   .task_prolog = script_or_null(options->task_prolog),
                   .task_epilog = script_or_null(options->task_epilog),
                   .preserve_environment = options->preserve_env,
                   .nice = getpriority(PRIO_PROCESS, 0),
                   .pals = options->mpi_type == MPI_OPTION_CRAY,
                   .offer_mpi = options->mpi_type != MPI_OPTION_NONE,
                   .report_start = options->verbose > 0}};
    struct launch *launch = &submission->launch;
    plugin_settings_copy(&launch->settings, &options->plugin_settings, false);
    for (size_t i = 0; i < options->part_count; i++) {
        struct program *program = &launch->programs[i];
        if (!describe_program(&options->parts[i], program, error))
            return false;
        if (options->oom_kill_step)
            environment_set(&program->option_variables, "SLURM_OOM_KILL_STEP",
                            options->oom_kill_step);
    }
    if (!describe_umask(launch, error) || !describe_limits(options->propagate, launch, error) ||
        !describe_streams(options, launch, files, error))
        return false;
    submission->policy.confirm = files->input || files->are_made_for_programs ||
                                 files->output[STREAM_OUTPUT] || files->output[STREAM_ERROR];
    describe_survival(options, files, submission);
    if (options->multi_prog && !submission_read_multiprog(options, launch, error))
        return false;
    for (size_t i = 0; i < options->part_count; i++)
        submission->parts[i] = part_settings_of(options->parts[i].request);
    return backend_request_fill(options, launch, &submission->backend, error);
}
