/* Any srun on PATH may lead back to pxrun, and nothing may be added to the line or its environment
 * to notice that. So there are two guards.
 *
 * Each srun is first asked for its version in a way that pxrun recognises: by a variable, and for
 * wrappers that clean the environment, by a word that Slurm's srun never gets to.
 *
 * A wrapper may pass only that question to Slurm. So the paths that were tried are also written to
 * a file in memory, which every later pxrun inherits as a descriptor and which srun never notices.
 */
#include "launcher/slurm/hand_over.h"

#include "common/memory.h"
#include "common/process.h"
#include "launcher/slurm/command.h"

#include <fcntl.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define PROBE_WORD "is-this-pxrun"
#define TRIED_FILE "pxrun-tried-sruns"

enum { PROBE_SECONDS = 60, LONGEST_TRIED_FILE = 1 << 20 };

bool slurm_answer_hand_over_probe(char *const argv[])
{
    for (; *argv; argv++)
        if (strcmp(*argv, "--version") == 0 && argv[1] && strcmp(argv[1], PROBE_WORD) == 0)
            return puts(PACKAGE_STRING) >= 0;
    return false;
}

static bool leads_to_pxrun(char *path)
{
    struct strings environment = {0};
    struct buffer answer = {0};
    strings_add_all(&environment, environ);
    slurm_probe_environment(&environment);
    /* An srun that fails will say why when it is run in earnest. */
    command_capture((char *const[]){path, "--version", PROBE_WORD, NULL}, environment.items,
                    PROBE_SECONDS, &answer, &(struct error){0});
    const bool is_pxrun = slurm_probe_found_pxrun(buffer_text(&answer));
    buffer_free(&answer);
    strings_free(&environment);
    return is_pxrun;
}

/* Appends a line for each path. */
static void read_tried(struct buffer *tried)
{
    glob_t descriptors = {0};
    glob("/proc/self/fd/*", GLOB_NOSORT, NULL, &descriptors);
    for (size_t i = 0; i < descriptors.gl_pathc; i++) {
        char target[sizeof "/memfd:" TRIED_FILE] = "";
        if (readlink(descriptors.gl_pathv[i], target, sizeof target - 1) > 0 &&
            strcmp(target, "/memfd:" TRIED_FILE) == 0)
            buffer_read_file(tried, descriptors.gl_pathv[i], LONGEST_TRIED_FILE,
                             &(struct error){0});
    }
    globfree(&descriptors);
}

static void become(const char *path, const char *line, char *const arguments[],
                   char *const environment[], struct error *error)
{
    int tried = memfd_create(TRIED_FILE, 0);
    if (tried >= 0)
        write_all(tried, line, strlen(line));
    struct strings argv = {0};
    strings_add(&argv, SLURM_SRUN);
    strings_add_all(&argv, arguments);
    execve(path, argv.items, environment);
    fail_errno(error, "cannot run %s", path);
    strings_free(&argv);
    close_once(&tried);
}

void slurm_hand_over(char *const arguments[], char *const environment[], struct error *error)
{
    struct strings paths = {0};
    struct buffer tried = {0};
    slurm_list_sruns(&paths);
    read_tried(&tried);
    slurm_fail_without_srun(error);
    for (size_t i = 0; i < paths.count; i++) {
        char *line = xasprintf("\n%s\n", paths.items[i]);
        if (!strstr(buffer_text(&tried), line) && !leads_to_pxrun(paths.items[i]))
            become(paths.items[i], line, arguments, environment, error);
        free(line);
    }
    buffer_free(&tried);
    strings_free(&paths);
}
