#include "launcher/slurm/srun_words.h"

#include "common/hostlist.h"
#include "common/limits.h"
#include "common/memory.h"

#include <stdlib.h>
#include <string.h>

/* The first row that fits counts. */
static const struct wording {
    const char *start, *piece;
    enum srun_news news;
    bool nodes_follow_start;
} wordings[] = {
    {"srun: ", "step creation temporarily disabled", SRUN_QUEUED, false},
    {"srun: ", "step creation still disabled", SRUN_QUEUED, false},
    {"srun: ", "Step created", SRUN_UNQUEUED, false},
    {"srun: ", "Task launch", SRUN_TASK_FAILED, false},
    {"srun: error: Node failure on ", "", SRUN_NODE_FAILED, true},
    {"srun: error: ", ": task", SRUN_TASK_FAILED, true},
    {"srun: ", "Job step aborted", SRUN_ABORTED, false},
    {"srun: ", "Timed out waiting for job step", SRUN_REMARK, false},
    {"srun: Force Terminated", "", SRUN_NOISE, false}, /* any step in which a task was killed */
    {"", "Ignoring --gpus-per-socket", SRUN_NOISE, false},
    {"", "lacks support for cpu binding", SRUN_NOISE, false},
    {"", "DUE TO NODE FAILURE", SRUN_ERROR_OF_NODE, false}, /* the step goes on elsewhere */
    {"", "*** STEP ", SRUN_CANCELLED, false},
    {"srun: error: Slurm job ", " has expired", SRUN_JOB_OVER, false},
    {"srun: error: ", "already completing or completed", SRUN_JOB_OVER, false},
    {"srun: ", "error: ", SRUN_ERROR, false},
    {"srun: ", "fatal: ", SRUN_ERROR, false},
    {"", "error: ", SRUN_ERROR_OF_NODE, false},
    {"", "fatal: ", SRUN_ERROR_OF_NODE, false},
    {"", "", SRUN_REMARK, false},
};

/* As in "n[1-2]: tasks 0-3: Exited with exit code 1", or a host list alone. */
static void list_nodes(const char *text, struct strings *nodes)
{
    const size_t length = strcspn(text, ": ");
    if (text[length] && !starts_with(text + length, ": task"))
        return;
    char *list = xstrndup(text, length);
    hostlist_expand(nodes, list, MAX_NODES, &(struct error){0});
    free(list);
}

enum srun_news srun_words_take(struct srun_words *words, const char *line, struct strings *nodes)
{
    const struct wording *wording = wordings;
    while (!starts_with(line, wording->start) || !strstr(line, wording->piece))
        wording++;
    if (wording->nodes_follow_start)
        list_nodes(line + strlen(wording->start), nodes);
    const enum srun_news news = wording->news;
    if (news == SRUN_QUEUED || news == SRUN_UNQUEUED)
        words->is_queued = news == SRUN_QUEUED;
    words->is_cancelled |= news == SRUN_CANCELLED || news == SRUN_ABORTED;
    words->job_is_over |= news == SRUN_JOB_OVER;
    words->has_told_why |= news == SRUN_CANCELLED;
    return news;
}

char *srun_unreachable_node(const char *line)
{
    static const char before[] = " failed on node ";
    const char *name = strstr(line, "Task launch for ") ? strstr(line, before) : NULL;
    if (!name || (!strstr(name, "connection failure") && !strstr(name, "timed out")))
        return NULL;
    name += strlen(before);
    return xstrndup(name, strcspn(name, ":"));
}
