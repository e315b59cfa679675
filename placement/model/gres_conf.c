#include "placement/model/gres_conf.h"

#include "common/hostlist.h"
#include "common/limits.h"
#include "common/memory.h"
#include "common/slurm_syntax.h"
#include "placement/model/bitmap.h"

#include <string.h>
#include <strings.h>

/* Some names have an older or a plural form. */
static const char *either_value(const struct strings *words, const char *name, const char *other)
{
    const char *value = slurm_syntax_value(words, name);
    return value ? value : slurm_syntax_value(words, other);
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
    const char *list = either_value(fields, "File", "Files");
    const char *cores = either_value(fields, "Cores", "CPUs");
    struct strings files = {0};
    struct error unused;
    bool understood = true;
    if (list)
        understood = hostlist_expand(&files, list, MAX_GPUS, &unused);
    else if (slurm_syntax_value(fields, "MultipleFiles"))
        strings_add(&files, slurm_syntax_value(fields, "MultipleFiles"));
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
    bool understood = true;
    bool detects = false, node_decides = false; /* a node's AutoDetect outranks the file's */
    for (struct strings fields = {0}; slurm_syntax_next_line(&text, &fields);) {
        const char *nodes = slurm_syntax_value(&fields, "NodeName"),
                   *name = slurm_syntax_value(&fields, "Name");
        const char *detection = slurm_syntax_value(&fields, "AutoDetect");
        const bool applies = !nodes || is_in_hostlist(nodes, node_name);
        if (applies && detection && (nodes || !node_decides)) {
            detects = strcasecmp(detection, "off") != 0;
            node_decides = nodes != NULL;
        }
        if (applies && name && strcasecmp(name, "gpu") == 0)
            understood = understood && add_gpus(conf, &fields);
    }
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
