#include "pmix_server/step/plugins/spawn_request.h"

#include "common/environment.h"
#include "common/memory.h"
#include "pmix_server/step/calls.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MAX_HOST_FILE = 16 << 20 };

static char *resolve_path(const struct task *caller, const char *path)
{
    const char *base = task_program(caller)->directory;
    if (!path)
        return xstrdup(base);
    return *path == '/' ? xstrdup(path) : xasprintf("%s/%s", base, path);
}

static bool has_program(const char *folder, const char *name)
{
    char *path = xasprintf("%s/%s", folder, name);
    const bool is_there = access(path, X_OK) == 0;
    free(path);
    return is_there;
}

/* PRRTE and Hydra also look in the working directory for a name that is not on PATH. */
static char *locate_command(const struct program *program, const char *name)
{
    if (strchr(name, '/') || !has_program(program->directory, name))
        return xstrdup(name);
    const char *search_path = environment_get(&program->environment, "PATH");
    struct strings folders = {0};
    strings_split(&folders, search_path ? search_path : "", ":");
    bool is_on_path = false;
    for (size_t i = 0; i < folders.count && !is_on_path; i++)
        is_on_path = has_program(folders.items[i], name);
    strings_free(&folders);
    return xasprintf("%s%s", is_on_path ? "" : "./", name);
}

/* "n1:4" and "n1 slots=4" have four. */
static size_t count_slots(const char *entry)
{
    const char *colon = strchr(entry, ':'), *setting = strstr(entry, "slots=");
    if (!colon && !setting)
        return 1;
    return strtoul(colon ? colon + 1 : strchr(setting, '=') + 1, NULL, 10);
}

/* The caller lists where tasks may go, but a step uses each node that it names. So the list ends
 * where its slots suffice. */
static void choose_hosts(const struct task *caller, const struct strings *entries,
                         struct spawned_program *spawned)
{
    size_t slots = 0;
    for (size_t i = 0; i < entries->count && slots < spawned->task_count; i++) {
        char *entry = entries->items[i] + strspn(entries->items[i], " \t");
        entry[strcspn(entry, "#")] = '\0';
        const size_t own_slots = count_slots(entry);
        entry[strcspn(entry, ": \t\r")] = '\0';
        if (!*entry || own_slots == 0)
            continue;
        slots += own_slots;
        const char *name = strcmp(entry, "localhost") == 0 ? caller->server->host->name : entry;
        if (strings_find(&spawned->hosts, name) == spawned->hosts.count)
            strings_add(&spawned->hosts, name);
    }
}

static bool read_host_file(const struct task *caller, const char *name, struct strings *entries)
{
    char *path = resolve_path(caller, name);
    struct buffer text = {0};
    struct error error;
    const bool was_read = buffer_read_file(&text, path, MAX_HOST_FILE, &error);
    if (was_read)
        strings_split(entries, buffer_text(&text), "\n");
    else
        calls_note(caller->server->calls, "rank %u cannot spawn: %s", caller->rank, error.text);
    buffer_free(&text);
    free(path);
    return was_read;
}

bool spawn_request_resolve(const struct spawn_request *request, const struct task *caller,
                           struct spawned_program *spawned)
{
    const struct program *parent = task_program(caller);
    struct program *program = &spawned->program;
    spawned->task_count = request->task_count;
    program->directory = resolve_path(caller, request->directory);
    program->directory_was_asked = request->directory_was_asked;
    strings_add_all(&program->exported, parent->exported.items);
    strings_add_all(&program->environment, parent->environment.items);
    strings_adopt(&program->argv, locate_command(program, request->command));
    strings_add_all(&program->argv, request->arguments);

    struct strings entries = {0};
    if (request->hosts)
        strings_split(&entries, request->hosts, ",");
    else if (request->host_file && !read_host_file(caller, request->host_file, &entries))
        return false;
    choose_hosts(caller, &entries, spawned);
    strings_free(&entries);
    return true;
}
