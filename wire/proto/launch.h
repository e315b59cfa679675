/* What a step runs and in what world, as the client describes it. */
#ifndef PROTO_LAUNCH_H
#define PROTO_LAUNCH_H

#include "wire/proto/backend_messages.h"
#include "wire/proto/client_messages.h"

#include <sys/resource.h>

/* How a task that calls pxrun finds its agent and its step, and undoes the step's variables:
 * the third lists their names, and the fourth is the prefix that keeps their earlier values. */
#define VARIABLE_AGENT "PXRUN_STEP_AGENT"
#define VARIABLE_STEP "PXRUN_STEP_ID"
#define VARIABLE_CHANGES "PXRUN_STEP_CHANGES"
#define VARIABLE_BEFORE "PXRUN_BEFORE_"

enum route_kind {
    ROUTE_CLIENT,   /* every task's stream joins the client's */
    ROUTE_ONE_RANK, /* only one task's does */
    ROUTE_NOWHERE,
    ROUTE_FILE, /* on the task's node */
    ROUTE_KIND_COUNT,
};

struct route {
    enum route_kind kind;
    uint32_t rank;
    char *pattern;
    bool appends;   /* whatever the launch says */
    bool is_shared; /* other steps may write to the file at the same time */
};

/* One part of `a : b`. */
struct program {
    struct strings argv;
    struct strings environment;
    struct strings option_variables; /* what srun would tell tasks of its own options */
    struct strings exported;         /* --export's items, as NAME or NAME=VALUE */
    char *directory;
    bool directory_was_asked;          /* with -D, so that no other will do */
    struct route output[STREAM_COUNT]; /* ROUTE_CLIENT for the step's own */
};

struct rank_span {
    uint32_t first, last;
};

/* A line of a --multi-prog file. The first rule that has a rank holds for it. */
struct rule {
    size_t span_count;
    struct rank_span *spans;
    struct strings argv; /* with %t and %o still in it */
};

/* An option that belongs to a plugin of the step server. Only that plugin knows what it means. */
struct plugin_setting {
    char *name;           /* the option's */
    struct strings words; /* its value; none for a flag */
    size_t span_count;    /* 0 if it holds for all ranks */
    struct rank_span *spans;
    bool is_inherited; /* by the children of MPI_Comm_spawn */
};

/* The weakest first. */
struct plugin_settings {
    size_t count;
    struct plugin_setting *items;
};

/* The limits that can be passed on, by their names in --propagate and slurm.conf. */
enum { NAMED_LIMIT_COUNT = 10 };
extern const struct named_limit {
    const char *name;
    int resource;
} named_limits[NAMED_LIMIT_COUNT];

struct resource_limit {
    bool propagated;
    uint64_t soft;
};

/* What the site's Slurm does for every task. All zero where there is no Slurm. */
struct site_rules {
    char *task_prolog, *task_epilog;
    uint32_t kill_wait;  /* that tasks have at the end of the job, whatever --kill-wait says */
    bool propagate_nice; /* PropagatePrioProcess is not 0 */
};

/* In the names of output files, spawned children go on counting where their ancestors have stopped.
 * So no two nodes write to one file. All zero for any other step. */
struct file_naming {
    uint64_t step;   /* the number of the ancestor that nobody spawned */
    char *directory; /* and its directory */
    uint32_t first_rank;
    uint32_t
        first_new_node; /* on those before it, files that are named after the node are in use */
    size_t node_count;
    uint32_t *node_numbers; /* for each of the step's nodes */
};

struct launch {
    size_t program_count;
    struct program *programs;
    size_t rule_count;
    struct rule *rules;
    struct plugin_settings settings;
    struct route input, output[STREAM_COUNT];
    struct file_naming file_naming;
    char *job_name;
    char *task_prolog, *task_epilog;
    uint32_t umask;
    struct site_rules site;
    struct helper_setup helpers; /* set by the hub if srun carries out the plan */
    int nice;                    /* the caller's */
    uint32_t kill_wait;
    struct resource_limit limits[RLIM_NLIMITS];
    bool limits_were_asked; /* with --propagate, so that one out of reach earns a note */
    uint32_t rows, columns; /* of the terminal, under `pty` */
    bool append, label, unbuffered, pty;
    bool shows_prompts;   /* the output goes to a terminal */
    bool is_for_one_file; /* the client writes both streams to the same file */
    bool preserve_environment, offer_mpi;
    bool hold_tasks;   /* for a debugger: each task stops before its program's first instruction */
    bool pals;         /* Cray's PMI */
    bool report_start; /* someone waits for NODE_STARTED */
};

extern const struct schema launch_schema, program_schema, plugin_settings_schema;

void launch_free(struct launch *launch);

/* Reads "3" or "4-7", and moves the cursor past it. */
bool rank_span_scan(const char **cursor, struct rank_span *span);
/* The rule for a rank, or NULL. Sets *offset to the rank's place among that rule's ranks. */
const struct rule *launch_rule_for(const struct launch *launch, uint32_t rank, uint32_t *offset);

/* Appends a flag, or an option with one word. The caller may add words and ranks. */
struct plugin_setting *plugin_settings_add(struct plugin_settings *settings, const char *name,
                                           const char *value);
/* Appends copies of all, or of those that spawned children inherit. */
void plugin_settings_copy(struct plugin_settings *copy, const struct plugin_settings *settings,
                          bool only_inherited);
void plugin_settings_free(struct plugin_settings *settings);
/* The option's strongest setting, or NULL. */
const struct plugin_setting *plugin_setting(const struct launch *launch, const char *name);
/* The option's strongest value: "" for a flag, and NULL if it was not given. */
const char *plugin_option(const struct launch *launch, const char *name);

static inline const struct route *launch_output(const struct launch *launch, size_t part,
                                                enum stream stream)
{
    const struct route *own = &launch->programs[part].output[stream];
    return own->kind == ROUTE_CLIENT ? &launch->output[stream] : own;
}

#endif
