#include "placement/model/gres_conf.h"

#include "common/hostlist.h"
#include "common/limits.h"
#include "common/memory.h"
#include "placement/model/bitmap.h"

#include <string.h>
#include <strings.h>

/* The lines without comments, each joined with those that continue it. */
static void split_lines(struct strings *lines, const char *text)
{
    char *joined = xstrdup(text);
    size_t length = 0;
    while (*text) {
        const size_t line_length = strcspn(text, "\n");
        size_t kept = strcspn(text, "#\n");
        while (kept > 0 && strchr(" \t\r", text[kept - 1]))
            kept--;
        memcpy(joined + length, text, kept);
        length += kept;
        text += line_length;
        if (kept > 0 && joined[length - 1] == '\\')
            length--;
        else if (*text)
            joined[length++] = '\n';
        if (*text)
            text++;
    }
    joined[length] = '\0';
    strings_split(lines, joined, "\n");
    free(joined);
}

/* The value of "KEY=VALUE" among the fields, or NULL. */
static const char *value_of(const struct strings *fields, const char *key)
{
    const size_t length = strlen(key);
    for (size_t i = 0; i < fields->count; i++)
        if (strncasecmp(fields->items[i], key, length) == 0 && fields->items[i][length] == '=')
            return fields->items[i] + length + 1;
    return NULL;
}

static bool is_in_hostlist(const char *list, const char *name)
{
    struct strings names = {0};
    struct error unused;
    hostlist_expand(&names, list, MAX_NODES, &unused);
    bool found = false;
    for (size_t i = 0; i < names.count && !found; i++)
        found = strcmp(names.items[i], name) == 0;
    strings_free(&names);
    return found;
}

/* File= is a list with a GPU for each name. MultipleFiles= is one GPU. */
static bool add_gpus(struct gres_conf *conf, const struct strings *fields)
{
    const char *list = value_of(fields, "File"), *cores = value_of(fields, "Cores");
    struct strings files = {0};
    struct error unused;
    bool understood = true;
    if (list)
        understood = hostlist_expand(&files, list, MAX_GPUS, &unused);
    else if (value_of(fields, "MultipleFiles"))
        strings_add(&files, value_of(fields, "MultipleFiles"));
    understood = understood && conf->gpu_count + files.count <= MAX_GPUS;
    for (size_t i = 0; understood && i < files.count; i++) {
        conf->gpus = xreallocarray(conf->gpus, conf->gpu_count + 1, sizeof *conf->gpus);
        struct configured_gpu *gpu = &conf->gpus[conf->gpu_count++];
        *gpu = (struct configured_gpu){xstrdup(files.items[i]), bitmap_create()};
        understood = !cores || bitmap_parse(cores, MAX_CPUS, gpu->cores);
    }
    strings_free(&files);
    return understood;
}

static int compare_files(const void *left, const void *right)
{
    const struct configured_gpu *a = left, *b = right;
    return strverscmp(a->file, b->file);
}

void gres_conf_parse(struct gres_conf *conf, const char *text, const char *node_name)
{
    *conf = (struct gres_conf){0};
    struct strings lines = {0};
    split_lines(&lines, text);
    bool understood = true;
    bool detects = false, node_decides = false; /* a node's AutoDetect outranks the file's */
    for (size_t i = 0; understood && i < lines.count; i++) {
        struct strings fields = {0};
        strings_split(&fields, lines.items[i], " \t");
        const char *nodes = value_of(&fields, "NodeName"), *name = value_of(&fields, "Name");
        const char *detection = value_of(&fields, "AutoDetect");
        const bool applies = !nodes || is_in_hostlist(nodes, node_name);
        if (applies && detection && (nodes || !node_decides)) {
            detects = strcasecmp(detection, "off") != 0;
            node_decides = nodes != NULL;
        }
        if (applies && name && strcasecmp(name, "gpu") == 0)
            understood = add_gpus(conf, &fields);
        strings_free(&fields);
    }
    strings_free(&lines);
    if (!understood || detects)
        gres_conf_free(conf);
    else if (conf->gpu_count > 1) /* Slurm numbers them by their files, not by their lines */
        qsort(conf->gpus, conf->gpu_count, sizeof *conf->gpus, compare_files);
}

void gres_conf_free(struct gres_conf *conf)
{
    for (size_t i = 0; i < conf->gpu_count; i++) {
        free(conf->gpus[i].file);
        hwloc_bitmap_free(conf->gpus[i].cores);
    }
    free(conf->gpus);
    *conf = (struct gres_conf){0};
}
