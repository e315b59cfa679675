#include "pmix_server/proctree.h"

#include "common/buffer.h"
#include "common/number.h"
#include "common/process.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

bool read_kernel_file(char *text, size_t size, const char *format, ...)
{
    char path[PATH_MAX];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(path, sizeof path, format, arguments);
    va_end(arguments);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    const ssize_t length = fd >= 0 ? read(fd, text, size - 1) : -1;
    close_once(&fd);
    text[length > 0 ? length : 0] = '\0';
    return length >= 0;
}

static bool read_entry(pid_t pid, struct process_entry *entry)
{
    char text[256];
    read_kernel_file(text, sizeof text, "/proc/%d/stat", pid);
    /* "PID (NAME) STATE PARENT GROUP SESSION", where the name may hold anything. */
    char *next = strrchr(text, ')');
    if (!next || strlen(next) < strlen(") S"))
        return false;
    entry->pid = pid;
    entry->state = next[strlen(") ")];
    entry->parent = (pid_t)strtol(next + strlen(") S"), &next, 10);
    (void)strtol(next, &next, 10);
    entry->session = (pid_t)strtol(next, NULL, 10);
    return true;
}

void proctree_read(struct proctree *tree)
{
    struct buffer list = {0};
    DIR *folder = opendir("/proc");
    for (const struct dirent *name; folder && (name = readdir(folder));) {
        uint64_t pid;
        struct process_entry entry;
        if (number_parse(name->d_name, INT32_MAX, &pid) && read_entry((pid_t)pid, &entry))
            buffer_append(&list, &entry, sizeof entry);
    }
    if (folder)
        closedir(folder);
    tree->count = list.length / sizeof *tree->entries;
    tree->entries = (struct process_entry *)(void *)list.data;
}

void proctree_free(struct proctree *tree)
{
    free(tree->entries);
    *tree = (struct proctree){0};
}

static void swap(struct process_entry *a, struct process_entry *b)
{
    const struct process_entry kept = *a;
    *a = *b;
    *b = kept;
}

size_t proctree_select(struct proctree *tree,
                       bool (*is_root)(const void *context, const struct process_entry *entry),
                       const void *context)
{
    struct process_entry *entries = tree->entries;
    size_t selected = 0;
    for (size_t i = 0; i < tree->count; i++)
        if (is_root(context, &entries[i]))
            swap(&entries[i], &entries[selected++]);
    for (size_t parent = 0; parent < selected; parent++)
        for (size_t i = selected; i < tree->count; i++)
            if (entries[i].parent == entries[parent].pid)
                swap(&entries[i], &entries[selected++]);
    return selected;
}
