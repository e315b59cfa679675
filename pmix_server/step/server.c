#include "pmix_server/step/server.h"

#include "common/filename.h"
#include "common/log.h"
#include "common/memory.h"
#include "common/process.h"
#include "pmix_server/cleanup.h"

#include <assert.h>
#include <stdarg.h>
#include <stdio.h>

void server_set_state(struct server *server, enum server_state state)
{
    static const char *const names[] = {
        [SERVER_PREPARING] = "preparing", [SERVER_RUNNING] = "running",
        [SERVER_CLEARING] = "clearing",   [SERVER_DRAINING] = "draining",
        [SERVER_DONE] = "done",
    };
    assert(state == server->state + 1 ||
           (state == SERVER_CLEARING && server->state < SERVER_RUNNING &&
            server->ending != ENDING_NONE));
    log_debug("step %u is %s", server->info.id, names[state]);
    server->state = state;
}

void server_set_ending(struct server *server, enum server_ending ending)
{
    if (ending <= server->ending)
        return;
    log_debug("step %u is %s", server->info.id,
              ending == ENDING_ASKED ? "asked to end" : "to be killed");
    server->ending = ending;
}

void server_send(struct server *server, const struct message *message)
{
    if (server->agent)
        channel_send_message(server->agent, &(struct frame){.id = server->info.id}, message);
}

void server_note(struct server *server, const char *format, ...)
{
    struct error note;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(note.text, sizeof note.text, format, arguments);
    va_end(arguments);
    server_send(server, &(struct message){NODE_NOTE, .text = {note.text}});
}

void server_fault(struct server *server, const struct error *error)
{
    log_debug("fault: %s", error->text);
    server_send(server, &(struct message){NODE_FAULT, .text = {error->text}});
    server_set_ending(server, ENDING_FORCED);
}

bool server_make_folder(struct server *server, struct error *error)
{
    if (server->folder_lock < 0)
        server->folder_lock = folder_make(server->folder);
    if (server->folder_lock < 0)
        return fail_errno(error, "cannot make %s", server->folder);
    return true;
}

void server_remove_folder(struct server *server)
{
    if (server->folder_lock >= 0)
        folder_remove(server->folder);
    close_once(&server->folder_lock);
}

struct task *server_task(const struct server *server, uint32_t rank)
{
    for (size_t i = 0; server->tasks && i < server->layout.task_count; i++)
        if (server->tasks[i].rank == rank)
            return &server->tasks[i];
    return NULL;
}

void task_set_state(struct task *task, enum task_state state)
{
    static const char *const names[] = {
        [TASK_IN_PROLOG] = "is in its prolog",
        [TASK_STARTING] = "is starting",
        [TASK_RUNNING] = "is running",
        [TASK_IN_EPILOG] = "is in its epilog",
        [TASK_ENDED] = "has ended",
    };
    assert(state > task->state && task->pid > 0);
    log_debug("rank %u (pid %d) %s", task->rank, task->pid, names[state]);
    if (task->state < TASK_STARTING)
        task->last_output = monotonic_seconds();
    task->state = state;
}

bool task_is_alive(const struct task *task)
{
    return task->state > TASK_NEW && task->state <= TASK_RUNNING;
}

const struct program *task_program(const struct task *task)
{
    return &task->server->launch.programs[task->slot->part];
}

uint32_t task_appnum(const struct task *task)
{
    const struct launch *launch = &task->server->launch;
    uint32_t offset;
    const struct rule *rule = launch_rule_for(launch, task->rank, &offset);
    if (rule)
        return (uint32_t)(rule - launch->rules);
    return (uint32_t)task->slot->part;
}

/* In a rule's words %t is the rank, %o its offset in the rule, and %% a percent sign. */
static char *expand_rule_word(const char *word, uint32_t rank, uint32_t offset)
{
    struct buffer expanded = {0};
    for (const char *next = word; *next; next++) {
        if (*next != '%' || !next[1])
            buffer_append(&expanded, next, 1);
        else if (*++next == '%')
            buffer_append(&expanded, "%", 1);
        else
            buffer_printf(&expanded, "%u", *next == 't' ? rank : offset);
    }
    return buffer_take(&expanded);
}

void task_command(const struct task *task, struct strings *argv)
{
    char **words = task_program(task)->argv.items;
    uint32_t offset;
    const struct rule *rule = launch_rule_for(&task->server->launch, task->rank, &offset);
    if (rule) {
        for (size_t i = 0; i < rule->argv.count; i++)
            strings_adopt(argv, expand_rule_word(rule->argv.items[i], task->rank, offset));
        words++; /* the first is the --multi-prog file, and the others go to every task */
    }
    strings_add_all(argv, words);
}

char *task_filename(const struct task *task, const char *pattern)
{
    const struct server *server = task->server;
    const struct program *program = task_program(task);
    struct filename_values values = {
        .environment = &program->environment,
        .directory = program->directory,
        .job_name = server->launch.job_name,
        .step = server->info.number,
        .rank = task->rank,
        .node_number = server->node_number,
        .node_name = server->host->name,
    };
    const struct file_naming *naming = &server->launch.file_naming;
    if (server->node_number < naming->node_count) {
        values.directory = naming->directory;
        values.step = naming->step;
        values.rank += naming->first_rank;
        values.node_number = naming->node_numbers[server->node_number];
    }
    return filename_expand(pattern, &values);
}

bool server_inherits_file(const struct server *server, const char *pattern)
{
    const struct file_naming *naming = &server->launch.file_naming;
    return server->node_number < naming->node_count && !filename_is_per_rank(pattern) &&
           naming->node_numbers[server->node_number] < naming->first_new_node;
}
