#include "launcher/slurm/command.h"

#include "common/environment.h"
#include "common/memory.h"
#include "common/process.h"
#include "launcher/slurm/version.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Without it, a pxrun under the name srun would pass --version on to Slurm's. */
#define PROBE_VARIABLE "PXRUN_PROBE"
#define PROBE_ANSWER "this is pxrun, and not Slurm"

enum { PROBE_SECONDS = 60 };

bool slurm_answer_probe(void)
{
    if (!getenv(PROBE_VARIABLE))
        return false;
    puts(PROBE_ANSWER);
    return true;
}

static bool is_other_program(const char *path)
{
    struct stat file, self;
    if (stat(path, &file) < 0 || !S_ISREG(file.st_mode) || access(path, X_OK) < 0)
        return false;
    return stat("/proc/self/exe", &self) < 0 || file.st_dev != self.st_dev ||
           file.st_ino != self.st_ino;
}

void slurm_list_sruns(struct strings *paths)
{
    const char *search_path = getenv("PATH");
    struct strings folders = {0};
    strings_split(&folders, search_path ? search_path : "/usr/bin:/bin", ":");
    for (size_t i = 0; i < folders.count; i++) {
        char *path = xasprintf("%s/" SLURM_SRUN, folders.items[i]);
        if (is_other_program(path))
            strings_add(paths, path);
        free(path);
    }
    strings_free(&folders);
}

void slurm_probe_environment(struct strings *environment)
{
    environment_set(environment, PROBE_VARIABLE, "1");
}

/* A pxrun that predates the probe prints its own version. */
bool slurm_probe_found_pxrun(const char *answer)
{
    return strstr(answer, PROBE_ANSWER) || starts_with(answer, PACKAGE " ");
}

bool slurm_fail_without_srun(struct error *error)
{
    return fail(error, "Slurm's " SLURM_SRUN " is not on PATH; add the folder that holds it");
}

char *slurm_find_srun(unsigned *version, struct error *error)
{
    struct strings paths = {0}, environment = {0};
    slurm_list_sruns(&paths);
    strings_add_all(&environment, environ);
    slurm_probe_environment(&environment);
    char *found = NULL;
    for (size_t i = 0; i < paths.count && !found; i++) {
        /* An srun that fails will say why when it is run in earnest. */
        struct buffer answer = {0};
        command_capture((char *const[]){paths.items[i], "--version", NULL}, environment.items,
                        PROBE_SECONDS, &answer, &(struct error){0});
        if (!slurm_probe_found_pxrun(buffer_text(&answer))) {
            found = xstrdup(paths.items[i]);
            if (version)
                *version = slurm_version_parse(buffer_text(&answer));
        }
        buffer_free(&answer);
    }
    strings_free(&paths);
    strings_free(&environment);
    if (!found)
        slurm_fail_without_srun(error);
    return found;
}
