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

uint64_t number_after(const char *text, const char *key)
{
    const char *found = strstr(text, key);
    return found ? strtoull(found + strlen(key), NULL, 10) : 0;
}

/* The fields of /proc/PID/stat, numbered as in proc(5). */
enum {
    STAT_PARENT = 4,
    STAT_GROUP,
    STAT_FLAGS = 9,
    STAT_UTIME = 14,
    STAT_STIME,
    STAT_CUTIME,
    STAT_CSTIME,
    STAT_THREADS = 20,
    STAT_RSS = 24,
};
enum { PF_FORKNOEXEC = 0x40 };

bool process_entry_read(pid_t pid, struct process_entry *entry)
{
    char text[1024];
    read_kernel_file(text, sizeof text, "/proc/%d/stat", pid);
    /* "PID (NAME) STATE NUMBER...", where the name may hold anything. */
    const char *name = strchr(text, '(');
    const char *name_end = strrchr(text, ')');
    if (!name || !name_end || strlen(name_end) < strlen(") S"))
        return false;
    uint64_t fields[STAT_RSS + 1];
    char *next = text + (name_end - text) + strlen(") S");
    for (size_t i = STAT_PARENT; i <= STAT_RSS; i++)
        fields[i] = strtoull(next, &next, 10);

    const double tick = 1.0 / (double)sysconf(_SC_CLK_TCK);
    *entry = (struct process_entry){
        .pid = pid,
        .parent = (pid_t)fields[STAT_PARENT],
        .group = (pid_t)fields[STAT_GROUP],
        .state = name_end[strlen(") ")],
        .is_forked = fields[STAT_FLAGS] & PF_FORKNOEXEC,
        .thread_count = fields[STAT_THREADS],
        .cpu_seconds = tick * (double)(fields[STAT_UTIME] + fields[STAT_STIME]),
        .reaped_cpu_seconds = tick * (double)(fields[STAT_CUTIME] + fields[STAT_CSTIME]),
        .rss_kib = fields[STAT_RSS] * (uint64_t)getpagesize() / 1024,
    };
    snprintf(entry->name, sizeof entry->name, "%.*s", (int)(name_end - name - 1), name + 1);
    return true;
}

void proctree_read(struct proctree *tree)
{
    struct buffer list = {0};
    DIR *folder = opendir("/proc");
    for (const struct dirent *name; folder && (name = readdir(folder));) {
        uint64_t pid;
        struct process_entry entry;
        if (number_parse(name->d_name, INT32_MAX, &pid) && process_entry_read((pid_t)pid, &entry))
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

static bool is_in_group(const void *leader, const struct process_entry *entry)
{
    return entry->group == *(const pid_t *)leader;
}

size_t proctree_select_group(struct proctree *tree, pid_t leader)
{
    return proctree_select(tree, is_in_group, &leader);
}
