/* A SPANK plugin that does to a task what pyxis does, in the same hook. The job must be root's.
 *
 *   --jail=FOLDER     in a mount namespace of its own, the folder is empty. The task starts in
 *                     /usr, with JAIL set and OUTSIDE unset.
 *   --jail-remap      it is in a user namespace as well, where it is user 1
 *   --jail-fail=RANK  that rank's container cannot be made
 *   --jail-log=FILE   gets each task's wait status, and "finished" as srun is about to end */
#include <fcntl.h>
#include <sched.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <unistd.h>

#include <slurm/spank.h>

SPANK_PLUGIN(jail, 1)

enum { FOLDER, REMAP, FAIL, LOG, OPTION_COUNT };

static char *values[OPTION_COUNT];

static int take_option(int which, const char *value, int remote)
{
    (void)remote;
    values[which] = strdup(value ? value : "");
    return 0;
}

int slurm_spank_init(spank_t spank, int argc, char **argv)
{
    (void)argc, (void)argv;
    static struct spank_option options[] = {
        {"jail", "FOLDER", "hide this folder", 1, FOLDER, take_option},
        {"jail-remap", NULL, "be user 1", 0, REMAP, take_option},
        {"jail-fail", "RANK", "fail for this rank", 1, FAIL, take_option},
        {"jail-log", "FILE", "note the ends of tasks", 1, LOG, take_option},
    };
    for (size_t i = 0; i < OPTION_COUNT; i++)
        if (spank_option_register(spank, &options[i]) != ESPANK_SUCCESS)
            return -1;
    return 0;
}

static bool append(const char *path, const char *text)
{
    const int fd = open(path, O_WRONLY | O_APPEND | O_CREAT, 0644);
    const bool is_written = fd >= 0 && write(fd, text, strlen(text)) > 0;
    close(fd);
    return is_written;
}

static bool hide(const char *folder)
{
    return unshare(CLONE_NEWNS) == 0 && mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) == 0 &&
           mount("jail", folder, "tmpfs", 0, NULL) == 0;
}

static bool remap_user(void)
{
    return unshare(CLONE_NEWUSER) == 0 && append("/proc/self/setgroups", "deny") &&
           append("/proc/self/uid_map", "1 0 1") && append("/proc/self/gid_map", "1 0 1");
}

int slurm_spank_task_init(spank_t spank, int argc, char **argv)
{
    (void)argc, (void)argv;
    uint32_t rank = 0;
    spank_get_item(spank, S_TASK_GLOBAL_ID, &rank);
    if (values[FAIL] && strtoul(values[FAIL], NULL, 10) == rank) {
        slurm_error("jail: no image for rank %u", rank);
        return -1;
    }
    if (!values[FOLDER])
        return 0;
    if (!hide(values[FOLDER]) || chdir("/usr") < 0 || (values[REMAP] && !remap_user()))
        return -1;
    spank_unsetenv(spank, "OUTSIDE");
    return spank_setenv(spank, "JAIL", "yes", 1) == ESPANK_SUCCESS ? 0 : -1;
}

int slurm_spank_task_exit(spank_t spank, int argc, char **argv)
{
    (void)argc, (void)argv;
    uint32_t rank = 0;
    int status = 0;
    spank_get_item(spank, S_TASK_GLOBAL_ID, &rank);
    spank_get_item(spank, S_TASK_EXIT_STATUS, &status);
    char line[64];
    snprintf(line, sizeof line, "rank %u: %d\n", rank, status);
    return !values[LOG] || append(values[LOG], line) ? 0 : -1;
}

int slurm_spank_exit(spank_t spank, int argc, char **argv)
{
    (void)argc, (void)argv;
    if (!values[LOG])
        return 0;
    if (spank_context() == S_CTX_LOCAL && usleep(300000) == 0)
        append(values[LOG], "finished\n");
    (void)spank;
    return 0;
}
