#include "launcher/slurm/scontrol.h"

#include "common/environment.h"
#include "common/hostlist.h"
#include "common/limits.h"
#include "common/memory.h"
#include "common/number.h"
#include "launcher/slurm/scan.h"

#include <stdlib.h>
#include <string.h>

/* The part of the output that follows one "JobId=" line. An array's number shows several jobs. */
struct section {
    bool is_ours;
    bool is_in_free_text; /* the command and its like, whose lines may look like fields */
    unsigned component;
    uint64_t cpu_count;
    size_t first_node;
};

void job_record_free(struct job_record *record)
{
    job_nodes_free(&record->nodes);
    free(record->partition);
    *record = (struct job_record){0};
}

static void replace_text(char **place, const char *text)
{
    free(*place);
    *place = text ? xstrdup(text) : NULL;
}

static bool field_is(const struct strings *fields, const char *name, const char *expected)
{
    const char *value = environment_get(fields, name);
    return value && strcmp(value, expected) == 0;
}

static void expand_field(const struct strings *fields, const char *name, struct strings *hosts)
{
    const char *list = environment_get(fields, name);
    if (list && strcmp(list, "(null)") != 0)
        hostlist_expand(hosts, list, MAX_NODES, &(struct error){0});
}

static void take_node_list(const struct strings *fields, unsigned component,
                           struct job_nodes *nodes)
{
    struct strings names = {0};
    expand_field(fields, "NodeList", &names);
    for (size_t i = 0; i < names.count && nodes->count < MAX_NODES; i++)
        job_nodes_add(nodes, component, names.items[i]);
    strings_free(&names);
}

static void take_details(const struct strings *fields, unsigned component, struct job_nodes *nodes)
{
    struct strings names = {0};
    expand_field(fields, "Nodes", &names);
    for (size_t i = 0; i < names.count; i++) {
        struct job_node *node = job_nodes_find(nodes, component, names.items[i]);
        if (!node)
            continue;
        replace_text(&node->cpu_ids, environment_get(fields, "CPU_IDs"));
        replace_text(&node->gres, environment_get(fields, "GRES"));
        number_parse(environment_get(fields, "Mem"), UINT32_MAX, &node->memory_mib);
    }
    strings_free(&names);
}

static uint64_t count_threads(const struct job_node *node)
{
    const char *list = node->cpu_ids ? node->cpu_ids : "";
    uint64_t count = 0, first, last;
    for (; number_scan(&list, MAX_CPUS, &first); skip_prefix(&list, ",")) {
        if (!skip_prefix(&list, "-") || !number_scan(&list, MAX_CPUS, &last) || last < first)
            last = first;
        count += last - first + 1;
    }
    return count;
}

/* Slurm shows CPUs only for the whole job, so each node gets its share by its threads. */
static void share_out_cpus(const struct section *section, struct job_nodes *nodes)
{
    uint64_t threads = 0;
    for (size_t i = section->first_node; i < nodes->count; i++)
        threads += count_threads(nodes->items[i]);
    for (size_t i = section->first_node; threads > 0 && i < nodes->count; i++)
        nodes->items[i]->cpu_count = count_threads(nodes->items[i]) * section->cpu_count / threads;
}

/* The job's name comes last on this line, and may look like more fields. */
static struct section open_section(struct strings *fields, const char *job_id, size_t first_node)
{
    const size_t name = environment_find(fields, "JobName");
    while (fields->count > name)
        strings_remove(fields, fields->count - 1);
    uint64_t component = 0;
    const bool is_component =
        field_is(fields, "HetJobId", job_id) &&
        number_parse(environment_get(fields, "HetJobOffset"), MAX_PARTS - 1, &component);
    return (struct section){.is_ours = is_component || field_is(fields, "JobId", job_id),
                            .component = (unsigned)component,
                            .first_node = first_node};
}

static void take_size(const struct strings *fields, struct section *section,
                      struct job_nodes *nodes)
{
    number_parse(environment_get(fields, "NumCPUs"), UINT32_MAX, &section->cpu_count);
    const char *shape = environment_get(fields, "ReqB:S:C:T");
    const char *threads = shape ? strrchr(shape, ':') : NULL;
    for (size_t i = section->first_node; i < nodes->count; i++)
        nodes->items[i]->one_thread_per_core = threads && strcmp(threads, ":1") == 0;
}

static void take_line(const struct strings *fields, struct section *section,
                      struct job_record *record)
{
    const char *first = fields->items[0];
    section->is_in_free_text |= starts_with(first, "Command=") || starts_with(first, "SubmitLine=");
    if (section->is_in_free_text)
        return;
    if (starts_with(first, "JobState="))
        record->suspended |= field_is(fields, "JobState", "SUSPENDED");
    else if (starts_with(first, "NodeList="))
        take_node_list(fields, section->component, &record->nodes);
    else if (starts_with(first, "NumNodes="))
        take_size(fields, section, &record->nodes);
    else if (starts_with(first, "Partition=") && section->component == 0)
        replace_text(&record->partition, environment_get(fields, "Partition"));
    else if (starts_with(first, "Nodes="))
        take_details(fields, section->component, &record->nodes);
}

void scontrol_parse_job(const char *text, const char *job_id, struct job_record *record)
{
    struct strings lines = {0};
    strings_split(&lines, text, "\n");
    struct section section = {.first_node = record->nodes.count};
    for (size_t i = 0; i < lines.count; i++) {
        struct strings fields = {0};
        strings_split(&fields, lines.items[i], " ");
        if (starts_with(lines.items[i], "JobId=") &&
            (!section.is_in_free_text || strstr(lines.items[i], " JobName="))) {
            share_out_cpus(&section, &record->nodes);
            section = open_section(&fields, job_id, record->nodes.count);
        } else if (section.is_ours && fields.count > 0) {
            take_line(&fields, &section, record);
        }
        strings_free(&fields);
    }
    share_out_cpus(&section, &record->nodes);
    strings_free(&lines);
}

static void rank_nodes(const struct strings *names, unsigned rank, struct job_nodes *nodes,
                       size_t component_count)
{
    for (size_t i = 0; i < names->count; i++) {
        for (unsigned component = 0; component < component_count; component++) {
            struct job_node *node = job_nodes_find(nodes, component, names->items[i]);
            if (node && !node->topology_rank)
                node->topology_rank = rank;
        }
    }
}

void scontrol_parse_topology(const char *text, struct job_nodes *nodes)
{
    struct strings lines = {0};
    strings_split(&lines, text, "\n");
    const size_t component_count = job_nodes_component_count(nodes);
    unsigned rank = 0;
    for (size_t i = 0; i < lines.count; i++) {
        struct strings fields = {0}, names = {0};
        strings_split(&fields, lines.items[i], " ");
        const bool is_leaf =
            environment_get(&fields, "SwitchName") && field_is(&fields, "Level", "0");
        if (is_leaf || environment_get(&fields, "BlockName")) {
            expand_field(&fields, "Nodes", &names);
            rank_nodes(&names, ++rank, nodes, component_count);
        }
        strings_free(&names);
        strings_free(&fields);
    }
    strings_free(&lines);
}
