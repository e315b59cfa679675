/* Three questions go out at once: `srun --version`, `scontrol -d show job`, and slurm.conf, for
 * which scontrol stands in where there is no file. Each answer leads to review(), which decides
 * whether enough is known.
 *
 * The srun and the configuration are needed. The job's record gets PATIENCE seconds, since a site
 * may restrict scontrol; it is still used if it comes later. It is needed only where the variables
 * name no nodes, or where an old srun must be told each node's GPUs.
 *
 * While the job is suspended its record is asked for again and again: srun would wait too, but
 * would sleep on for a minute or more after the job is resumed. */
#include "launcher/slurm/survey.h"

#include "common/log.h"
#include "common/memory.h"
#include "common/number.h"
#include "common/runner.h"
#include "launcher/slurm/agents_step.h"
#include "launcher/slurm/executables.h"
#include "launcher/slurm/scontrol.h"
#include "launcher/slurm/variables.h"
#include "launcher/slurm/version.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { FIRST_WITH_TOPOLOGY_ORDER = SLURM_RELEASE(26, 5, 0) };

static const double PATIENCE = 2, QUERY_TIMEOUT = 600;
static const double FIRST_RECHECK = 0.5, LONGEST_RECHECK = 15;

struct survey {
    struct ev_loop *loop;
    char *job_id;
    const struct survey_handlers *handlers;
    void *owner;
    struct strings environment; /* of the commands */

    bool needs_srun, needs_record, counts_gpus;
    struct job_nodes listed; /* by the variables */
    struct job_record record;
    struct error record_error;
    struct runner *probe, *record_query, *config_query, *topology_query; /* NULL unless they run */
    ev_timer patience, recheck;

    bool concluded, chose_without_record;
    struct slurm_facts facts;
};

static void give_up(struct survey *survey, const struct error *error)
{
    survey->concluded = true;
    ev_timer_stop(survey->loop, &survey->patience);
    survey->handlers->failed(survey->owner, error);
}

/* The variables have each node's own count of CPUs, and the record only the job's. */
static void describe_node(const struct survey *survey, struct job_node *node)
{
    const struct job_node *listed = job_nodes_find(&survey->listed, node->component, node->name);
    const struct job_node *held =
        job_nodes_find(&survey->record.nodes, node->component, node->name);
    if (listed) {
        node->cpu_count = listed->cpu_count;
        node->memory_mib = listed->memory_mib;
        node->one_thread_per_core = listed->one_thread_per_core;
    }
    if (!held)
        return;
    node->one_thread_per_core = held->one_thread_per_core;
    if (!node->cpu_count)
        node->cpu_count = held->cpu_count;
    if (held->memory_mib)
        node->memory_mib = held->memory_mib;
    if (held->cpu_ids && !node->cpu_ids)
        node->cpu_ids = xstrdup(held->cpu_ids);
    if (held->gres && !node->gres)
        node->gres = xstrdup(held->gres);
}

static void describe_nodes(struct survey *survey)
{
    struct slurm_facts *facts = &survey->facts;
    for (size_t i = 0; i < facts->nodes.count; i++)
        describe_node(survey, facts->nodes.items[i]);
    const char *partition = survey->record.partition;
    if (!partition)
        partition = slurm_job_partition();
    if (partition && !facts->partition)
        facts->partition = xstrdup(partition);
}

/* The variables are as old as the job, so the record decides which nodes it has. */
static void choose_nodes(struct survey *survey)
{
    struct slurm_facts *facts = &survey->facts;
    job_nodes_free(&facts->nodes);
    survey->chose_without_record = !facts->has_record;
    const struct job_nodes *held = &survey->record.nodes;
    for (size_t i = 0; i < held->count; i++)
        job_nodes_add(&facts->nodes, held->items[i]->component, held->items[i]->name);
    for (size_t i = 0; i < survey->listed.count; i++) {
        const struct job_node *listed = survey->listed.items[i];
        struct job_node *node = job_nodes_add(&facts->nodes, listed->component, listed->name);
        node->lost = facts->has_record && node->index >= held->count;
    }
    describe_nodes(survey);
}

static void on_topology(void *owner, const struct runner_end *end)
{
    struct survey *survey = owner;
    survey->topology_query = NULL;
    if (end->error)
        return;
    scontrol_parse_topology(end->output, &survey->facts.nodes);
    survey->facts.lacks_topology_order = false;
}

static bool orders_by_topology(const struct slurm_facts *facts)
{
    const char *plugin = facts->config.topology_plugin;
    const bool is_flat =
        !plugin || strstr(plugin, "flat") || strstr(plugin, "default") || strstr(plugin, "none");
    return facts->version >= FIRST_WITH_TOPOLOGY_ORDER && facts->nodes.count > 1 && !is_flat &&
           !slurm_config_lists(facts->config.select_type_parameters, "CR_NO_DIST_TOPO_BLOCK");
}

static struct runner *ask(struct survey *survey, struct runner_spec question,
                          const struct runner_handlers *handlers)
{
    question.environment = survey->environment.items;
    question.seconds = QUERY_TIMEOUT;
    question.own_session = true;
    return runner_start(survey->loop, &question, handlers, survey);
}

static void conclude(struct survey *survey)
{
    static const struct runner_handlers handlers = {.ended = on_topology};
    survey->concluded = true;
    ev_timer_stop(survey->loop, &survey->patience);
    choose_nodes(survey);
    if (orders_by_topology(&survey->facts) && !survey->topology_query) {
        survey->facts.lacks_topology_order = true;
        char *const argv[] = {SLURM_SCONTROL, "show", "topology", NULL};
        survey->topology_query = ask(survey, (struct runner_spec){.argv = argv}, &handlers);
    }
    survey->handlers->done(survey->owner);
}

static bool lacks_needed_record(const struct survey *survey)
{
    if (survey->facts.has_record)
        return false;
    return survey->needs_record || survey->listed.count == 0 ||
           (survey->needs_srun && !agents_step_is_external(survey->facts.version) &&
            survey->counts_gpus);
}

static void review(struct survey *survey)
{
    if (survey->concluded || survey->probe || survey->config_query || survey->record.suspended)
        return;
    if (lacks_needed_record(survey)) {
        if (!survey->record_query)
            give_up(survey, &survey->record_error);
        return;
    }
    if (!survey->record_query || !ev_is_active(&survey->patience))
        conclude(survey);
}

static void on_patience_over(struct ev_loop *loop, ev_timer *timer, int events)
{
    (void)loop, (void)events;
    review(timer->data);
}

/* Another cluster may have a job of the same number. */
static bool is_of_another_job(const struct survey *survey)
{
    for (size_t i = 0; i < survey->listed.count; i++) {
        const struct job_node *node = survey->listed.items[i];
        if (job_nodes_find(&survey->record.nodes, node->component, node->name))
            return false;
    }
    return survey->listed.count > 0;
}

static void on_record(void *owner, const struct runner_end *end)
{
    struct survey *survey = owner;
    survey->record_query = NULL;
    job_record_free(&survey->record);
    if (end->error) {
        survey->record_error = *end->error;
    } else {
        scontrol_parse_job(end->output, survey->job_id, &survey->record);
        if (is_of_another_job(survey))
            job_record_free(&survey->record);
        fail(&survey->record_error, "job %s has no nodes: it waits, or it has ended",
             survey->job_id);
    }
    survey->facts.has_record = survey->record.nodes.count > 0;
    if (survey->concluded) {
        describe_nodes(survey);
    } else if (survey->record.suspended) {
        const double pause = MAX(1.25 * survey->recheck.repeat, FIRST_RECHECK);
        survey->recheck.repeat = MIN(pause, LONGEST_RECHECK);
        ev_timer_again(survey->loop, &survey->recheck);
    }
    review(survey);
}

static void ask_for_record(struct survey *survey)
{
    static const struct runner_handlers handlers = {.ended = on_record};
    char *const argv[] = {SLURM_SCONTROL, "-d", "show", "job", survey->job_id, NULL};
    survey->record_query = ask(survey, (struct runner_spec){.argv = argv}, &handlers);
}

static void on_recheck(struct ev_loop *loop, ev_timer *timer, int events)
{
    (void)events;
    ev_timer_stop(loop, timer);
    ask_for_record(timer->data);
}

static void on_config(void *owner, const struct runner_end *end)
{
    struct survey *survey = owner;
    survey->config_query = NULL;
    if (end->error) {
        struct error error;
        fail(&error,
             "cannot read Slurm's configuration, and no step may run without the site's prologs "
             "and limits; set SLURM_CONF to the slurm.conf that srun reads. %s",
             end->error->text);
        give_up(survey, &error);
        return;
    }
    slurm_config_parse(&survey->facts.config, end->output);
    review(survey);
}

static void on_config_files(void *owner, const struct runner_end *end)
{
    static const struct runner_handlers handlers = {.ended = on_config};
    struct survey *survey = owner;
    char *const argv[] = {SLURM_SCONTROL, "show", "config", NULL};
    if (end->error)
        survey->config_query = ask(survey, (struct runner_spec){.argv = argv}, &handlers);
    else
        on_config(survey, end);
}

/* Prints the version and the path, or else the reason. */
static bool find_srun(struct buffer *text)
{
    unsigned version;
    struct error error;
    char *path = slurm_find_srun(NULL, &version, &error);
    if (path)
        buffer_printf(text, "%u %s", version, path);
    else
        buffer_printf(text, "%s", error.text);
    free(path);
    return path != NULL;
}

static void on_srun_found(void *owner, const struct runner_end *end)
{
    struct survey *survey = owner;
    survey->probe = NULL;
    const char *text = end->output;
    uint64_t version;
    if (end->error || !number_scan(&text, UINT32_MAX, &version)) {
        struct error error;
        fail(&error, "%s", *text || !end->error ? text : end->error->text);
        give_up(survey, &error);
        return;
    }
    survey->facts.srun = xstrdup(text + 1);
    survey->facts.version = (unsigned)version;
    log_debug("%s is Slurm's, version %06u", survey->facts.srun, survey->facts.version);
    review(survey);
}

struct survey *survey_create(struct ev_loop *loop, const char *job_id, bool needs_srun,
                             const struct survey_handlers *handlers, void *owner)
{
    struct survey *survey = xcalloc(1, sizeof *survey);
    *survey = (struct survey){.loop = loop,
                              .job_id = xstrdup(job_id),
                              .handlers = handlers,
                              .owner = owner,
                              .needs_srun = needs_srun};
    slurm_config_init(&survey->facts.config);
    ev_timer_init(&survey->patience, on_patience_over, PATIENCE, 0);
    ev_timer_init(&survey->recheck, on_recheck, 0, 0);
    survey->patience.data = survey->recheck.data = survey;
    return survey;
}

void survey_start(struct survey *survey)
{
    static const struct runner_handlers config_handlers = {.ended = on_config_files};
    static const struct runner_handlers srun_handlers = {.ended = on_srun_found};
    struct strings own = {0};
    strings_add_all(&own, environ);
    struct error error;
    const bool listed = slurm_list_nodes(&own, &survey->listed, &error);
    survey->counts_gpus = slurm_counts_gpus(&own);
    strings_free(&own);
    if (!listed) {
        give_up(survey, &error);
        return;
    }
    slurm_query_environment(&survey->environment);
    ev_timer_start(survey->loop, &survey->patience);
    ask_for_record(survey);
    const struct runner_spec config = {.function = slurm_config_read_files,
                                       .name = "reading slurm.conf"};
    const struct runner_spec srun = {.function = find_srun, .name = SLURM_SRUN " --version"};
    survey->config_query = ask(survey, config, &config_handlers);
    if (survey->needs_srun)
        survey->probe = ask(survey, srun, &srun_handlers);
}

const struct slurm_facts *survey_facts(const struct survey *survey)
{
    return &survey->facts;
}

const char *survey_awaited(const struct survey *survey, bool *is_unbounded)
{
    *is_unbounded = survey->record.suspended;
    if (survey->record.suspended)
        return "the job to be resumed: it is suspended";
    if (survey->config_query)
        return "Slurm's configuration, from slurm.conf or " SLURM_SCONTROL " show config";
    return survey->probe ? SLURM_SRUN " --version" : SLURM_SCONTROL " show job";
}

bool survey_await_record(struct survey *survey)
{
    const bool has_or_expects = survey->facts.has_record || survey->record_query;
    if (!survey->chose_without_record || !has_or_expects)
        return false;
    survey->needs_record = true;
    survey->concluded = false;
    ev_feed_event(survey->loop, &survey->patience, EV_TIMER);
    return true;
}

void survey_set_aside(struct survey *survey, const char *name)
{
    job_nodes_set_aside(&survey->facts.nodes, job_nodes_find(&survey->facts.nodes, 0, name));
}

void survey_cancel(struct survey *survey)
{
    struct runner **queries[] = {&survey->probe, &survey->record_query, &survey->config_query,
                                 &survey->topology_query};
    for (size_t i = 0; i < LENGTH_OF(queries); i++) {
        runner_forget(*queries[i], SIGKILL);
        *queries[i] = NULL;
    }
    ev_timer_stop(survey->loop, &survey->patience);
    ev_timer_stop(survey->loop, &survey->recheck);
}
