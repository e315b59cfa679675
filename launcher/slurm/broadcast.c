#include "launcher/slurm/broadcast.h"

#include "common/environment.h"
#include "common/memory.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* As srun chooses it, with its last slash. The caller frees it. */
static char *default_folder(const struct slurm_config *config, const struct launch *launch)
{
    static const char key[] = "DestDir=";
    const char *found = config->bcast_parameters ? strcasestr(config->bcast_parameters, key) : NULL;
    const char *folder = found ? found + strlen(key) : launch->programs[0].directory;
    return xasprintf("%.*s/", (int)(found ? strcspn(folder, ",") : strlen(folder)), folder);
}

static bool sends_libraries(const struct broadcast *broadcast, const struct slurm_config *config)
{
    bool sends = slurm_config_lists(config->bcast_parameters, "send_libs");
    for (size_t i = 0; i < broadcast->options.count; i++) {
        const char *option = broadcast->options.items[i];
        if (starts_with(option, "--send-libs"))
            sends = !strcasestr(option, "=n");
    }
    return sends;
}

/* sbcast calls one of them by another name. */
static void add_options(const struct broadcast *broadcast, struct strings *argv)
{
    static const char exclude[] = "--bcast-exclude";
    for (size_t i = 0; i < broadcast->options.count; i++) {
        const char *option = broadcast->options.items[i];
        if (starts_with(option, exclude))
            strings_adopt(argv, xasprintf("--exclude%s", option + strlen(exclude)));
        else
            strings_add(argv, option);
    }
}

static void run_copy(struct program *program, const char *copy, bool has_libraries)
{
    free(program->argv.items[0]);
    program->argv.items[0] = xstrdup(copy);
    if (!has_libraries)
        return;
    const char *before = environment_get(&program->environment, "LD_LIBRARY_PATH");
    char *path =
        before && *before ? xasprintf("%s_libs:%s", copy, before) : xasprintf("%s_libs", copy);
    environment_set(&program->environment, "LD_LIBRARY_PATH", path);
    free(path);
}

void broadcast_plan(const struct broadcast *broadcast, const struct slurm_config *config,
                    const char *job_id, uint64_t step_number, struct launch *launch,
                    struct strings *argv)
{
    char *place =
        broadcast->destination ? xstrdup(broadcast->destination) : default_folder(config, launch);
    const bool is_folder = strrchr(place, '/') && !strrchr(place, '/')[1];
    char *copy = is_folder ? xasprintf("%sslurm_bcast_%s.%" PRIu64, place, job_id, step_number)
                           : xstrdup(place);

    strings_split(argv, "sbcast --force --preserve", " ");
    strings_adopt(argv, xasprintf("--jobid=%s", job_id));
    add_options(broadcast, argv);
    strings_add(argv, broadcast->source);
    strings_add(argv, copy);
    for (size_t i = 0; i < launch->program_count; i++)
        run_copy(&launch->programs[i], copy, sends_libraries(broadcast, config));
    free(copy);
    free(place);
}
