/* A run of quick failures may be the node's fault or the lines'. There is no time to find out
 * first, because a bad node takes hundreds of lines a second. So the node is suspected at once and
 * gets no more lines. If the others are still doing well a moment later, it is set aside. If not,
 * it was the lines, and the node needs a longer run to be suspected again.
 *
 * A line of several nodes counts for each, since the rank that fails first need not be on the bad
 * one. Its sound partners are cleared by their next line that succeeds. */
#include "launcher/each/health.h"

#include "common/hostlist.h"
#include "common/limits.h"
#include "common/memory.h"
#include "common/number.h"
#include "common/process.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { SUSPICIOUS_RUN = 8 };

static const double QUICK_SECONDS = 10;
static const double SECONDS_TO_JUDGE = 1;
static const double FIRST_ABSENCE_SECONDS = 60;
static const double ABSENCE_GROWTH = 4;

enum node_state { NODE_IN_USE, NODE_SUSPECTED, NODE_SET_ASIDE };

struct node_health {
    char *name;
    enum node_state state;
    double until;   /* the end of that state, unless it is in use */
    double absence; /* for the next time that it is set aside */
    uint64_t running, ended, quick_failures;
    uint64_t run, suspicious_run; /* of quick failures */
};

struct health {
    struct printer *printer;
    size_t node_count;
    struct node_health *nodes; /* sorted by name */
    size_t avoided_count;
    char *avoided; /* NULL for none */
};

static int compare_names(const void *left, const void *right)
{
    return strverscmp(((const struct node_health *)left)->name,
                      ((const struct node_health *)right)->name);
}

struct health *health_create(const struct allocation *allocation, struct printer *printer)
{
    struct health *health = xcalloc(1, sizeof *health);
    *health = (struct health){.printer = printer,
                              .node_count = allocation->node_count,
                              .nodes = xcalloc(allocation->node_count, sizeof *health->nodes)};
    for (size_t i = 0; i < health->node_count; i++)
        health->nodes[i] = (struct node_health){.name = xstrdup(allocation->nodes[i].name),
                                                .absence = FIRST_ABSENCE_SECONDS,
                                                .suspicious_run = SUSPICIOUS_RUN};
    qsort(health->nodes, health->node_count, sizeof *health->nodes, compare_names);
    return health;
}

void health_destroy(struct health *health)
{
    if (!health)
        return;
    for (size_t i = 0; i < health->node_count; i++)
        free(health->nodes[i].name);
    free(health->nodes);
    free(health->avoided);
    free(health);
}

static struct node_health *find_node(const struct health *health, const char *name)
{
    const struct node_health key = {.name = (char *)name};
    return bsearch(&key, health->nodes, health->node_count, sizeof key, compare_names);
}

static void list_avoided(struct health *health)
{
    struct strings names = {0};
    for (size_t i = 0; i < health->node_count; i++)
        if (health->nodes[i].state != NODE_IN_USE)
            strings_add(&names, health->nodes[i].name);
    free(health->avoided);
    health->avoided = names.count > 0 ? hostlist_fold(&names) : NULL;
    health->avoided_count = names.count;
    strings_free(&names);
}

static void acquit(struct node_health *node)
{
    node->state = NODE_IN_USE;
    node->suspicious_run = 2 * MAX(node->run, SUSPICIOUS_RUN);
}

/* Where lines fail everywhere, no node is to blame. */
static void acquit_if_all_are_avoided(struct health *health)
{
    for (size_t i = 0; i < health->node_count; i++)
        if (health->nodes[i].state == NODE_IN_USE)
            return;
    for (size_t i = 0; i < health->node_count; i++)
        if (health->nodes[i].state == NODE_SUSPECTED)
            acquit(&health->nodes[i]);
}

static struct strings names_in(const char *nodes)
{
    struct strings names = {0};
    hostlist_expand(&names, nodes, MAX_NODES, &(struct error){0});
    return names;
}

void health_take_start(struct health *health, const char *nodes)
{
    struct strings names = names_in(nodes);
    for (size_t i = 0; i < names.count; i++) {
        struct node_health *node = find_node(health, names.items[i]);
        if (node)
            node->running++;
    }
    strings_free(&names);
}

/* Returns true if that makes it a suspect. */
static bool count_end(struct node_health *node, enum line_verdict verdict, double seconds)
{
    node->running--;
    if (verdict == VERDICT_NONE)
        return false;
    node->ended++;
    if (verdict == VERDICT_OK || seconds > QUICK_SECONDS) {
        node->run = 0;
        node->suspicious_run = SUSPICIOUS_RUN;
        return false;
    }
    node->quick_failures++;
    if (++node->run < node->suspicious_run || node->state != NODE_IN_USE)
        return false;
    node->state = NODE_SUSPECTED;
    node->until = monotonic_seconds() + SECONDS_TO_JUDGE;
    return true;
}

bool health_take_end(struct health *health, const char *nodes, enum line_verdict verdict,
                     double seconds)
{
    struct strings names = names_in(nodes);
    bool has_new_suspect = false;
    for (size_t i = 0; i < names.count; i++) {
        struct node_health *node = find_node(health, names.items[i]);
        if (node && count_end(node, verdict, seconds))
            has_new_suspect = true;
    }
    strings_free(&names);
    if (!has_new_suspect)
        return false;
    const size_t before = health->avoided_count;
    acquit_if_all_are_avoided(health);
    list_avoided(health);
    return health->avoided_count != before;
}

static bool some_node_does_well(const struct health *health)
{
    for (size_t i = 0; i < health->node_count; i++) {
        const struct node_health *node = &health->nodes[i];
        const bool seldom_fails = node->run == 0 && node->quick_failures <= node->ended / 4;
        if (node->state == NODE_IN_USE && seldom_fails && node->running + node->ended > 0)
            return true;
    }
    return false;
}

/* Nodes that are set aside together, as those of one line are, share a note. */
struct announcement {
    struct strings names;
    double shortest_absence;
    uint64_t shortest_run;
};

static void set_aside(struct node_health *node, struct announcement *announcement)
{
    strings_add(&announcement->names, node->name);
    announcement->shortest_absence = MIN(announcement->shortest_absence, node->absence);
    announcement->shortest_run = MIN(announcement->shortest_run, node->run);
    node->state = NODE_SET_ASIDE;
    node->until = monotonic_seconds() + node->absence;
    node->absence *= ABSENCE_GROWTH;
}

static void announce(const struct health *health, const struct announcement *announcement)
{
    const size_t count = announcement->names.count;
    if (count == 0)
        return;
    char *nodes = hostlist_fold(&announcement->names);
    printer_note(health->printer, NOTE_ERROR,
                 "node%s %s %s set aside for %.0f min: %" PRIu64
                 " lines in a row have failed there at once, while other nodes do well",
                 plural(count), nodes, count == 1 ? "is" : "are",
                 announcement->shortest_absence / 60, announcement->shortest_run);
    free(nodes);
}

bool health_review(struct health *health, bool is_last)
{
    const size_t before = health->avoided_count;
    if (before == 0)
        return false;
    const double now = monotonic_seconds();
    const bool others_do_well = some_node_does_well(health);
    struct announcement announcement = {.shortest_absence = INFINITY, .shortest_run = UINT64_MAX};
    for (size_t i = 0; i < health->node_count; i++) {
        struct node_health *node = &health->nodes[i];
        const bool is_judged = node->state == NODE_SUSPECTED && (now >= node->until || is_last);
        if (is_judged && others_do_well && node->run > 0)
            set_aside(node, &announcement);
        else if (is_judged)
            acquit(node);
        else if (node->state == NODE_SET_ASIDE && now >= node->until)
            node->state = NODE_IN_USE; /* its run goes on, so one more failure is enough */
    }
    announce(health, &announcement);
    strings_free(&announcement.names);
    list_avoided(health);
    return health->avoided_count != before;
}

char *health_nodes_to_avoid(const struct health *health, const char *failed_on)
{
    if (!failed_on || !health->avoided) {
        const char *nodes = failed_on ? failed_on : health->avoided;
        return nodes ? xstrdup(nodes) : NULL;
    }

    /* A line that avoids every node may land on any, and the same again beats a bad one. */
    struct strings names = names_in(failed_on);
    size_t count = health->avoided_count;
    for (size_t i = 0; i < names.count; i++) {
        const struct node_health *node = find_node(health, names.items[i]);
        count += node && node->state == NODE_IN_USE;
    }
    strings_free(&names);
    if (count == health->avoided_count || count >= health->node_count)
        return xstrdup(health->avoided);
    return xasprintf("%s,%s", health->avoided, failed_on);
}
