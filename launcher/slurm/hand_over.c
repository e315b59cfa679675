/* A wrapper on PATH may pass --version to Slurm and all else back to pxrun, and nothing may be
 * added to the line or its environment to notice that. So the paths that were tried are written to
 * a file in memory, which every later pxrun inherits as a descriptor and which srun never notices.
 */
#include "launcher/slurm/hand_over.h"

#include "common/memory.h"
#include "common/process.h"
#include "common/strings.h"
#include "launcher/slurm/executables.h"

#include <fcntl.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define TRIED_FILE "pxrun-tried-sruns"

enum { LONGEST_TRIED_FILE = 1 << 20 };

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

void slurm_hand_over(char *const arguments[], char *const environment[], struct error *error)
{
    struct buffer tried = {0};
    read_tried(&tried);
    char *path = slurm_find_srun(buffer_text(&tried), NULL, error);
    buffer_free(&tried);
    if (!path)
        return;
    int file = memfd_create(TRIED_FILE, 0);
    if (file >= 0)
        dprintf(file, "\n%s\n", path);
    struct strings argv = {0};
    strings_add(&argv, SLURM_SRUN);
    strings_add_all(&argv, arguments);
    execve(path, argv.items, environment);
    fail_errno(error, "cannot run %s", path);
    strings_free(&argv);
    close_once(&file);
    free(path);
}
