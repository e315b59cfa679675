#include "launcher/slurm/executables.h"

#include "common/environment.h"
#include "common/memory.h"
#include "common/runner.h"
#include "launcher/slurm/version.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* A pxrun under the name srun would pass --version on to Slurm's, so it must know the question: by
 * the variable, or behind a wrapper that cleans the environment by a word after --version. */
#define PROBE_VARIABLE "PXRUN_PROBE"
#define PROBE_WORD "is-this-pxrun"
#define PROBE_ANSWER "this is pxrun, and not Slurm"

enum { PROBE_SECONDS = 60 };

bool slurm_answer_probe(char *const argv[])
{
    bool is_asked = getenv(PROBE_VARIABLE);
    for (; *argv && argv[1]; argv++)
        is_asked |= strcmp(*argv, "--version") == 0 && strcmp(argv[1], PROBE_WORD) == 0;
    return is_asked && puts(PROBE_ANSWER) >= 0;
}

static bool is_other_program(const char *path)
{
    struct stat file, self;
    if (stat(path, &file) < 0 || !S_ISREG(file.st_mode) || access(path, X_OK) < 0)
        return false;
    return stat("/proc/self/exe", &self) < 0 || file.st_dev != self.st_dev ||
           file.st_ino != self.st_ino;
}

static void list_on_path(const char *name, struct strings *paths)
{
    const char *search_path = getenv("PATH");
    struct strings folders = {0};
    strings_split(&folders, search_path ? search_path : "/usr/bin:/bin", ":");
    for (size_t i = 0; i < folders.count; i++) {
        char *path = xasprintf("%s/%s", folders.items[i], name);
        if (is_other_program(path))
            strings_add(paths, path);
        free(path);
    }
    strings_free(&folders);
}

char *slurm_locate_command(const char *name)
{
    struct strings paths = {0};
    list_on_path(name, &paths);
    char *found = paths.count > 0 ? realpath(paths.items[0], NULL) : NULL;
    strings_free(&paths);
    return found;
}

/* An srun that fails here will say why when it is run in earnest. */
static bool is_slurms(const char *path, unsigned *version)
{
    struct strings environment = {0};
    strings_add_all(&environment, environ);
    environment_set(&environment, PROBE_VARIABLE, "1");
    const struct runner_spec probe = {
        .argv = (char *const[]){(char *)path, "--version", PROBE_WORD, NULL},
        .environment = environment.items,
        .seconds = PROBE_SECONDS};
    struct buffer answer = {0};
    runner_capture(&probe, &answer, &(struct error){0});
    const bool is_pxrun = strstr(buffer_text(&answer), PROBE_ANSWER);
    if (version)
        *version = slurm_version_parse(buffer_text(&answer));
    buffer_free(&answer);
    strings_free(&environment);
    return !is_pxrun;
}

char *slurm_find_srun(const char *skipped, unsigned *version, struct error *error)
{
    struct strings paths = {0};
    list_on_path(SLURM_SRUN, &paths);
    char *found = NULL;
    for (size_t i = 0; i < paths.count && !found; i++) {
        char *line = xasprintf("\n%s\n", paths.items[i]);
        if (!(skipped && strstr(skipped, line)) && is_slurms(paths.items[i], version))
            found = xstrdup(paths.items[i]);
        free(line);
    }
    strings_free(&paths);
    if (!found)
        fail(error, "Slurm's " SLURM_SRUN " is not on PATH; add the folder that holds it");
    return found;
}
