/* There are three kinds. The printer has a file that the command names for all lines. A line's
 * output appends to any other that the client writes. A file that is named after a task or a node
 * is opened there, but no node can know whether another has written to it: so the nodes append, and
 * the client empties what it sees of those files. */
#include "launcher/each/line_files.h"

#include "common/filename.h"
#include "common/hostlist.h"
#include "common/limits.h"
#include "launcher/each/placeholders.h"

#include <errno.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct line_files {
    const struct options *command;
    struct printer *printer;
    double began;
    bool printer_has[STREAM_COUNT];
    void *used, *own; /* trees of tsearch(3), whose keys are hashes of names and of inodes */
};

static int compare_keys(const void *left, const void *right)
{
    return ((uintptr_t)left > (uintptr_t)right) - ((uintptr_t)left < (uintptr_t)right);
}

static void *key_of_text(const char *text)
{
    return (void *)(uintptr_t)hash_of_text(text); // NOLINT(performance-no-int-to-ptr): only a key
}

static void *key_of_inode(const struct stat *status)
{
    char text[2 * sizeof "ffffffffffffffff"];
    snprintf(text, sizeof text, "%jx/%jx", (uintmax_t)status->st_dev, (uintmax_t)status->st_ino);
    return key_of_text(text);
}

/* Nodes get names that are absolute, and the client those that were typed. */
static void *key_of_name(const char *path)
{
    char *here = *path == '/' ? NULL : getcwd(NULL, 0);
    char *whole = here ? xasprintf("%s/%s", here, path) : xstrdup(path);
    void *key = key_of_text(whole);
    free(whole);
    free(here);
    return key;
}

/* Returns whether it is new. */
static bool add_key(void **tree, void *key)
{
    if (tfind(key, tree, compare_keys))
        return false;
    must(tsearch(key, tree, compare_keys));
    return true;
}

struct line_files *line_files_create(const struct options *command, struct printer *printer,
                                     double began, const char *const own_files[])
{
    struct line_files *files = xcalloc(1, sizeof *files);
    *files = (struct line_files){.command = command, .printer = printer, .began = began};
    struct stat status;
    for (; *own_files; own_files++)
        if (stat(*own_files, &status) == 0 && S_ISREG(status.st_mode))
            add_key(&files->own, key_of_inode(&status));
    return files;
}

static void keep_key(void *key)
{
    (void)key;
}

void line_files_destroy(struct line_files *files)
{
    tdestroy(files->used, keep_key);
    tdestroy(files->own, keep_key);
    free(files);
}

/* A file that the command names, and whose name is the same for each line. */
static bool is_printers(const struct line_files *files, const char *pattern)
{
    const struct options *command = files->command;
    const bool is_commands =
        (command->parts[0].output && strcmp(pattern, command->parts[0].output) == 0) ||
        (command->parts[0].error && strcmp(pattern, command->parts[0].error) == 0);
    const bool has_lines_name = strstr(pattern, "%x") && has_placeholder(command->job_name);
    return is_commands && !has_placeholder(pattern) && !has_lines_name &&
           !client_file_is_per_step(pattern);
}

static bool client_must_open(const struct line_files *files, const struct line *line,
                             enum stream stream)
{
    const char *pattern = line->shared->files.output[stream];
    return pattern && !(files->printer_has[stream] && is_printers(files, pattern));
}

static bool is_lines_own(const char *pattern)
{
    return strstr(pattern, NUMBER_PLACEHOLDER) || client_file_is_per_step(pattern);
}

/* Whether some other line, or an earlier try, may have written to its files on the nodes. */
static bool nodes_must_append(const struct line_files *files, const struct line *line)
{
    const bool is_first_try = files->began == 0 && line->failed_tries + line->lost_tries == 0;
    for (enum stream stream = 0; stream < STREAM_COUNT; stream++) {
        const char *pattern = line->shared->submission.launch.output[stream].pattern;
        if (pattern && !(is_first_try && is_lines_own(pattern)))
            return true;
    }
    return false;
}

bool line_files_plan(const struct line_files *files, const struct line *line,
                     struct submission *submission)
{
    struct launch *launch = &submission->launch;
    const char *output = line->shared->files.output[STREAM_OUTPUT];
    launch->is_for_one_file &= output && !is_printers(files, output);
    for (enum stream stream = 0; stream < STREAM_COUNT; stream++) {
        const char *pattern = line->shared->submission.launch.output[stream].pattern;
        launch->output[stream].is_shared =
            pattern && !is_lines_own(pattern) && !strstr(pattern, "{}");
        launch->output[stream].appends = nodes_must_append(files, line);
    }
    return nodes_must_append(files, line) || client_must_open(files, line, STREAM_OUTPUT) ||
           client_must_open(files, line, STREAM_ERROR);
}

/* The nodes have opened an own file of the line's for its first try. Of an earlier run's files,
 * only an untried line's, from before the list began, can hold nothing of the list. */
static bool may_hold_output(const struct line_files *files, const struct line *line,
                            const char *pattern, const struct stat *status)
{
    const double written = (double)status->st_mtim.tv_sec + (double)status->st_mtim.tv_nsec / 1e9;
    if (line->failed_tries + line->lost_tries > 0 && is_lines_own(pattern))
        return true;
    return files->began > 0 &&
           (line->past.tries > 0 || !has_placeholder(pattern) || written >= files->began);
}

/* A file that does not exist yet is known by its name, and one with two names by its inode. */
static bool empty_if_unused(struct line_files *files, const struct line *line, const char *pattern,
                            const char *path, bool appends, struct error *error)
{
    struct stat status;
    const bool exists = stat(path, &status) == 0 && S_ISREG(status.st_mode);
    if (exists && tfind(key_of_inode(&status), &files->own, compare_keys))
        return fail(error, "%s is the list or its log; name another file for the output", path);
    const bool has_new_name = add_key(&files->used, key_of_name(path));
    const bool is_unused = exists && add_key(&files->used, key_of_inode(&status)) && has_new_name;
    return !is_unused || appends || status.st_size == 0 ||
           may_hold_output(files, line, pattern, &status) || truncate(path, 0) == 0 ||
           fail_errno(error, "cannot open %s", path);
}

static bool empty_nodes_files(struct line_files *files, const struct line *line,
                              const struct placed_step *placed, struct error *error)
{
    struct submission submission = line_submission(line, &(struct shell_cache){.is_off = true});
    const struct launch *launch = &submission.launch;
    struct strings nodes = {0};
    bool is_good = hostlist_expand(&nodes, placed->node_list, MAX_NODES, error);
    uint32_t *node_of_rank = taskmap_expand(&placed->map);
    for (uint32_t rank = 0; is_good && rank < placed->map.task_count; rank++) {
        const struct filename_values values = {.environment = &launch->programs->environment,
                                               .directory = launch->programs->directory,
                                               .job_name = launch->job_name,
                                               .step = placed->number,
                                               .rank = rank,
                                               .node_number = node_of_rank[rank],
                                               .node_name = nodes.items[node_of_rank[rank]]};
        for (enum stream stream = 0; is_good && stream < STREAM_COUNT; stream++) {
            const char *pattern = launch->output[stream].pattern;
            char *path = pattern ? filename_expand(pattern, &values) : NULL;
            is_good =
                !path ||
                empty_if_unused(files, line, line->shared->submission.launch.output[stream].pattern,
                                path, placed->append, error);
            free(path);
        }
    }
    free(node_of_rank);
    strings_free(&nodes);
    line_submission_free(line, &submission);
    return is_good;
}

static bool give_to_printer(struct line_files *files, enum stream stream, const char *path,
                            struct error *error)
{
    const int fd = client_file_open_output(path, true, error);
    if (fd < 0 && errno == ENXIO)
        return fail(error, "%s is a FIFO with no reader; start that first", path);
    if (fd < 0)
        return false;
    printer_redirect(files->printer, stream, fd, path);
    files->printer_has[stream] = true;
    return true;
}

enum files_result line_files_open(struct line_files *files, const struct line *line,
                                  const struct placed_step *placed, struct line_output *output,
                                  struct error *error)
{
    for (enum stream stream = 0; stream < STREAM_COUNT; stream++) {
        if (!client_must_open(files, line, stream))
            continue;
        const char *pattern = line->shared->files.output[stream];
        const bool is_lists = is_printers(files, pattern);
        char *path = line_file_path(line, pattern, placed->number);
        const bool is_open = (is_lists ? give_to_printer(files, stream, path, error)
                                       : line_output_redirect(output, stream, path, error)) &&
                             empty_if_unused(files, line, pattern, path, placed->append, error);
        free(path);
        if (!is_open)
            return is_lists ? LISTS_FILE_FAILED : LINES_FILE_FAILED;
    }
    return !nodes_must_append(files, line) || empty_nodes_files(files, line, placed, error)
               ? FILES_ARE_OPEN
               : LINES_FILE_FAILED;
}
