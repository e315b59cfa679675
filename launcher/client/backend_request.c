#include "launcher/client/backend_request.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/environment.h"
#include "common/memory.h"
#include "launcher/slurm/spank.h"

static char *path_from(const char *directory, const char *path)
{
    return *path == '/' ? xstrdup(path) : xasprintf("%s/%s", directory, path);
}

static bool is_program(const char *path)
{
    struct stat file;
    return stat(path, &file) == 0 && S_ISREG(file.st_mode) && access(path, X_OK) == 0;
}

/* Looks where a task would, but on this host. The caller frees the result. */
static char *find_program(const struct program *program)
{
    const char *name = program->argv.items[0], *search_path = getenv("PATH");
    struct strings folders = {0};
    if (search_path && !strchr(name, '/'))
        strings_split(&folders, search_path, ":");
    strings_add(&folders, program->directory);

    char *found = NULL;
    for (size_t i = 0; i < folders.count && !found; i++) {
        char *folder = path_from(program->directory, folders.items[i]);
        char *path = path_from(folder, name);
        if (is_program(path))
            found = xstrdup(path);
        free(path);
        free(folder);
    }
    strings_free(&folders);
    return found;
}

static bool describe_broadcast(const struct options *options, const struct launch *launch,
                               struct broadcast *broadcast, struct error *error)
{
    const struct program *program = &launch->programs[0];
    if (options->multi_prog || program->argv.count == 0)
        return fail(error, "--bcast copies the one program that the line names; copy others "
                           "with sbcast first");
    for (size_t i = 1; i < launch->program_count; i++)
        if (strcmp(launch->programs[i].argv.items[0], program->argv.items[0]) != 0)
            return fail(error,
                        "--bcast copies one program, but the line has %s and %s; copy them "
                        "with sbcast first",
                        program->argv.items[0], launch->programs[i].argv.items[0]);

    broadcast->source = find_program(program);
    if (!broadcast->source) {
        fail(error, "--bcast: found no program %s on this host", program->argv.items[0]);
        error->status = STATUS_NOT_FOUND;
        return false;
    }
    if (*options->bcast)
        broadcast->destination = path_from(program->directory, options->bcast);
    strings_add_all(&broadcast->options, options->bcast_options.items);
    return true;
}

static void list_unexported(const struct program *program, struct strings *unexported)
{
    static const char *const to_run[] = {"PATH", "LD_LIBRARY_PATH", NULL};
    for (char **entry = environ; *entry; entry++)
        if ((spank_is_option(*entry) || entry_matches(*entry, to_run)) &&
            !environment_get(&program->environment, *entry))
            strings_add(unexported, *entry);
}

bool backend_request_fill(const struct options *options, const struct launch *launch,
                          struct backend_request *request, struct error *error)
{
    static const enum backend_choice choices[] = {[BACKEND_OPTION_AUTO] = BACKEND_AUTO,
                                                  [BACKEND_OPTION_AGENTS] = BACKEND_AGENTS,
                                                  [BACKEND_OPTION_SRUN] = BACKEND_SRUN};
    request->choice = choices[options->backend];
    request->needs_srun =
        options->srun_reason ? xstrdup(options->srun_reason) : spank_find_option(environ);
    request->mpi_was_named = options->mpi_type != MPI_OPTION_NOT_GIVEN;
    strings_add_all(&request->srun_options, options->srun_options.items);
    list_unexported(&launch->programs[0], &request->unexported);
    return !options->bcast || describe_broadcast(options, launch, &request->broadcast, error);
}
