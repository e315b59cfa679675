/* The command line outranks variables, which outrank the user's file, which outranks the
 * site's. Of two values that contradict, the weaker gives way; two on the command line are
 * refused. */
#include "placement/request/resolve.h"

#include "common/limits.h"
#include "common/memory.h"
#include "placement/report/phrase.h"
#include "placement/request/srun_quirks.h"

#include <strings.h>

bool fail_contradiction(struct error *error, const struct setting_value *one,
                        const struct setting_value *other)
{
    return fail(error, "%s contradicts %s: leave out one of them", one->label, other->label);
}

void effective_drop(struct effective_options *options, enum setting_key key)
{
    options->value[key] = NULL;
    options->number[key] = 0;
}

static bool is_bundled(const struct setting_value *value)
{
    return value->key != value->setting->key;
}

static bool is_binding(const struct setting_value *value)
{
    return value->key == SET_CPU_BIND || value->key == SET_GPU_BIND || value->key == SET_MEM_BIND;
}

static bool outranks(const struct setting_value *later, const struct setting_value *earlier)
{
    if (!earlier)
        return true;
    /* A policy is no default: a stronger source can tighten it, but not lift it. */
    if (later->key == SET_MIN_GPUS)
        return later->number > earlier->number;
    return source_of(later) >= source_of(earlier);
}

static unsigned *flags_for(struct effective_options *options, enum setting_key key)
{
    if (key == SET_CPU_BIND)
        return &options->cpu_flags;
    if (key == SET_GPU_BIND)
        return &options->gpu_flags;
    return &options->memory_flags;
}

/* A weaker value's "verbose" holds unless this one says "quiet", and its "prefer" unless this one
 * has a method. */
static void gather_flags(struct effective_options *options, const struct setting_value *value)
{
    unsigned kept = 0;
    if (!(value->binding.flags & FLAG_QUIET))
        kept |= FLAG_VERBOSE;
    if (value->binding.method == BIND_UNSET)
        kept |= FLAG_PREFER;
    unsigned *flags = flags_for(options, value->key);
    *flags = (*flags & kept) | value->binding.flags;
}

static void gather_value(struct effective_options *options, const struct setting_value *value,
                         const struct setting_value *bundled[SETTING_KEY_COUNT])
{
    if (is_binding(value)) {
        gather_flags(options, value);
        if (value->binding.method == BIND_UNSET && !(value->binding.flags & FLAG_PREFER))
            return;
    }
    const struct setting_value **strongest = is_bundled(value) ? bundled : options->value;
    if (outranks(value, strongest[value->key]))
        strongest[value->key] = value;
}

/* Finds each key's strongest value among plain options, and apart from those among bundles. */
static void gather(struct effective_options *options, const struct request *request,
                   const struct setting_value *bundled[SETTING_KEY_COUNT])
{
    for (enum source source = FROM_DEFAULT; source <= FROM_COMMAND_LINE; source++)
        for (size_t i = 0; i < request_setting_count(request); i++) {
            if (request_setting(request, i)->origin.source != source)
                continue;
            for (const struct setting_value *value = request_values(request, i); value;
                 value = value->next)
                gather_value(options, value, bundled);
        }
}

static bool same_types(const struct gpu_types *one, const struct gpu_types *other)
{
    const char *a = one->types[0].name, *b = other->types[0].name;
    return !a || !b || strcasecmp(a, b) == 0;
}

static bool agree(const struct setting_value *plain, const struct setting_value *bundled)
{
    if (plain->key == SET_GPU_BIND)
        return plain->binding.method == bundled->binding.method && !plain->binding.list &&
               plain->binding.number == bundled->binding.number;
    return plain->number == bundled->number && same_types(&plain->gpus, &bundled->gpus);
}

static bool choose_values(struct effective_options *options, const struct request *request,
                          struct error *error)
{
    const struct setting_value *bundled[SETTING_KEY_COUNT] = {0};
    gather(options, request, bundled);
    for (size_t key = 0; key < SETTING_KEY_COUNT; key++) {
        const struct setting_value *plain = options->value[key];
        if (is_explicit(plain) && is_explicit(bundled[key]) && !agree(plain, bundled[key]))
            return fail_contradiction(error, plain, bundled[key]);
        if (!plain || source_of(bundled[key]) > source_of(plain))
            options->value[key] = bundled[key];
        options->number[key] = options->value[key] ? options->value[key]->number : 0;
    }
    return true;
}

/* Keeps one of two values that cannot both hold; between equals, the first. */
static bool keep_one(struct effective_options *options, enum setting_key first,
                     enum setting_key second, struct error *error)
{
    const struct setting_value *one = options->value[first], *other = options->value[second];
    if (!one || !other)
        return true;
    if (is_explicit(one) && is_explicit(other))
        return fail_contradiction(error, one, other);
    effective_drop(options, source_of(other) > source_of(one) ? first : second);
    return true;
}

static void yield_to_stronger(struct effective_options *options, enum setting_key key,
                              enum setting_key stronger)
{
    if (source_of(options->value[key]) < source_of(options->value[stronger]))
        effective_drop(options, key);
}

static bool resolve_rivals(struct effective_options *options, struct error *error)
{
    static const enum setting_key rivals[][2] = {
        {SET_CORES_PER_TASK, SET_CPUS_PER_TASK},
        {SET_CORES_PER_TASK, SET_CPUS_PER_GPU},
        {SET_CPUS_PER_TASK, SET_CPUS_PER_GPU},
        {SET_MEM, SET_MEM_PER_CPU},
        {SET_MEM, SET_MEM_PER_GPU},
        {SET_MEM_PER_CPU, SET_MEM_PER_GPU},
        {SET_GPUS_PER_NODE, SET_GPUS_PER_SOCKET},
    };
    for (size_t i = 0; i < LENGTH_OF(rivals); i++)
        if (!keep_one(options, rivals[i][0], rivals[i][1], error))
            return false;
    /* --exclusive and --overlap contradict, but a flag that is off is no rival. */
    return !options->number[SET_EXCLUSIVE] || !options->number[SET_OVERLAP] ||
           keep_one(options, SET_OVERLAP, SET_EXCLUSIVE, error);
}

static bool resolve_threads(struct effective_options *options, struct error *error)
{
    const bool hint_is_one = options->number[SET_HINT] != HINT_MULTITHREAD;
    const bool count_is_one = options->number[SET_THREADS_PER_CORE] == 1;
    if (hint_is_one != count_is_one && !keep_one(options, SET_THREADS_PER_CORE, SET_HINT, error))
        return false;
    yield_to_stronger(options, SET_HINT, SET_THREADS_PER_CORE);

    options->threads_per_core = MAX_CPUS;
    if (options->value[SET_HINT] && hint_is_one) {
        options->threads_cause = options->value[SET_HINT];
        options->threads_per_core = 1;
    } else if (options->value[SET_THREADS_PER_CORE]) {
        options->threads_cause = options->value[SET_THREADS_PER_CORE];
        options->threads_per_core = (unsigned)options->number[SET_THREADS_PER_CORE];
    }
    return true;
}

static void bind_cpus_by(struct effective_options *options, enum setting_key cause,
                         enum bind_method method)
{
    options->cpu_method = method;
    options->cpu_method_cause = options->value[cause];
}

/* Without --cpu-bind, the options about threads imply a binding. */
static void resolve_cpu_method(struct effective_options *options)
{
    if (options->number[SET_EXTERNAL_LAUNCHER]) {
        bind_cpus_by(options, SET_EXTERNAL_LAUNCHER, BIND_NONE);
    } else if (options->value[SET_CPU_BIND]) {
        bind_cpus_by(options, SET_CPU_BIND, options->value[SET_CPU_BIND]->binding.method);
    } else if (options->value[SET_HINT]) {
        const uint64_t hint = options->number[SET_HINT];
        const bool wants_cores = hint == HINT_COMPUTE_BOUND || hint == HINT_MEMORY_BOUND;
        bind_cpus_by(options, SET_HINT, wants_cores ? BIND_CORES : BIND_THREADS);
    } else if (options->value[SET_THREADS_PER_CORE]) {
        bind_cpus_by(options, SET_THREADS_PER_CORE, BIND_THREADS);
    } else if (options->value[SET_NTASKS_PER_CORE]) {
        const bool wants_cores = options->number[SET_NTASKS_PER_CORE] == 1;
        bind_cpus_by(options, SET_NTASKS_PER_CORE, wants_cores ? BIND_CORES : BIND_THREADS);
    }
}

/* Whatever else asks for GPUs contradicts a count of none. */
static bool resolve_no_gpus(struct effective_options *options, struct error *error)
{
    static const enum setting_key keys[] = {
        SET_GPUS,          SET_GPUS_PER_NODE,  SET_GPUS_PER_SOCKET,
        SET_GPUS_PER_TASK, SET_NTASKS_PER_GPU, SET_CPUS_PER_GPU};
    for (size_t none = 0; none < LENGTH_OF(keys); none++)
        for (size_t some = 0; some < LENGTH_OF(keys); some++)
            if (!options->number[keys[none]] && options->number[keys[some]] &&
                !keep_one(options, keys[none], keys[some], error))
                return false;
    for (size_t i = 0; i < LENGTH_OF(keys); i++)
        if (options->value[keys[i]] && !options->number[keys[i]]) {
            options->without_gpus = true;
            effective_drop(options, keys[i]);
        }
    return true;
}

static bool resolve_gpu_counts(struct effective_options *options, struct error *error)
{
    const bool one_to_one =
        options->number[SET_GPUS_PER_TASK] == 1 && options->number[SET_NTASKS_PER_GPU] == 1;
    if (!one_to_one && !keep_one(options, SET_GPUS_PER_TASK, SET_NTASKS_PER_GPU, error))
        return false;
    yield_to_stronger(options, SET_GPUS, SET_GPUS_PER_NODE);
    yield_to_stronger(options, SET_GPUS, SET_GPUS_PER_SOCKET);
    yield_to_stronger(options, SET_GPUS_PER_NODE, SET_GPUS);
    yield_to_stronger(options, SET_GPUS_PER_SOCKET, SET_GPUS);
    if (explicit_number(options, SET_GPUS) &&
        !keep_one(options, SET_GPUS, SET_GPUS_PER_SOCKET, error))
        return false;
    const size_t per_node = explicit_number(options, SET_GPUS_PER_NODE);
    if (per_node && explicit_number(options, SET_GPUS) % per_node)
        return fail_contradiction(error, options->value[SET_GPUS],
                                  options->value[SET_GPUS_PER_NODE]);

    if (quirk_gpu_binding_repeats_count(options->value[SET_GPU_BIND])) {
        yield_to_stronger(options, SET_GPU_BIND, SET_GPUS_PER_TASK);
        yield_to_stronger(options, SET_GPU_BIND, SET_NTASKS_PER_GPU);
        yield_to_stronger(options, SET_GPU_BIND, SET_TASK_FOR_EACH_GPU);
    }
    return true;
}

static bool resolve_gpu_types(struct effective_options *options, struct error *error)
{
    for (enum setting_key key = SET_GPUS; key <= SET_GPUS_PER_TASK; key++) {
        const struct setting_value *value = options->value[key];
        if (!value || (value->gpus.count == 1 && !value->gpus.types[0].name))
            continue;
        if (is_explicit(value) && is_explicit(options->gpu_types) &&
            !same_types(&value->gpus, &options->gpu_types->gpus))
            return fail_contradiction(error, options->gpu_types, value);
        if (is_explicit(value) && key == SET_GPUS && value->gpus.count > 1)
            return fail(error,
                        "%s: a total does not say which tasks get which type. Give the types "
                        "with --gpus-per-node or --gpus-per-task, or a program each with ':'",
                        value->label);
        if (source_of(value) >= source_of(options->gpu_types))
            options->gpu_types = value;
    }
    return true;
}

static void resolve_distribution(struct effective_options *options, struct strings *notes)
{
    const struct setting_value *chosen = options->value[SET_DISTRIBUTION];
    const struct setting_value *hosts = options->value[SET_NODELIST];
    struct distribution *distribution = &options->distribution;
    if (!chosen)
        return;
    *distribution = chosen->distribution;
    options->node_order_cause = chosen;
    if (distribution->sockets != ORDER_DEFAULT)
        options->socket_order_cause = chosen;
    if (quirk_host_file_is_followed(hosts)) {
        distribution->nodes = ORDER_ARBITRARY;
        options->node_order_cause = hosts;
    }
    if (distribution->nodes == ORDER_ARBITRARY && !hosts) {
        say(notes, "%s has no hosts to follow, so tasks go in blocks: give -w or SLURM_HOSTFILE",
            chosen->label);
        distribution->nodes = ORDER_BLOCK;
    }
    if (distribution->pack && distribution->nodes > ORDER_BLOCK) {
        say(notes, "%s: Pack has no effect, since it is only for blocks", chosen->label);
        distribution->pack = false;
    }
}

static void note_what_has_no_effect(const struct effective_options *options, struct strings *notes)
{
    const struct setting_value *other_gres = options->value[SET_OTHER_GRES];
    if (is_explicit(other_gres))
        say(notes,
            "%s claims nothing: pxrun shares out only CPUs, GPUs and memory, so other steps "
            "may use the same %.*s",
            other_gres->label, (int)strcspn(other_gres->names.items[0], ":="),
            other_gres->names.items[0]);
    if (options->memory_flags & FLAG_SORT)
        say(notes, "--mem-bind=sort has no effect");
}

/* A site's default for GPU jobs must not narrow the steps of other jobs. */
static void resolve_cpus_per_gpu(struct effective_options *options,
                                 const struct allocation *allocation)
{
    if (!options->value[SET_CPUS_PER_GPU] || is_explicit(options->value[SET_CPUS_PER_GPU]))
        return;
    for (size_t i = 0; !options->without_gpus && i < allocation->node_count; i++)
        if (allocation->nodes[i].component == options->number[SET_HET_GROUP] &&
            !hwloc_bitmap_iszero(allocation->nodes[i].held.gpus))
            return;
    effective_drop(options, SET_CPUS_PER_GPU);
}

/* Scripts for torchrun ask for one task a node, which torchrun then multiplies. */
static void resolve_torchruns_task(struct effective_options *options,
                                   const struct allocation *allocation)
{
    static const enum setting_key of_that_task[] = {SET_NTASKS_PER_NODE, SET_NTASKS,
                                                    SET_GPUS_PER_TASK};
    bool has_gpus = false;
    for (size_t i = 0; options->number[SET_TASK_FOR_EACH_GPU] && i < allocation->node_count; i++)
        has_gpus |= hwloc_bitmap_weight(allocation->nodes[i].held.gpus) > 1;
    if (!has_gpus || options->without_gpus || options->number[SET_NTASKS_PER_NODE] != 1 ||
        source_of(options->value[SET_NTASKS_PER_NODE]) != FROM_ENVIRONMENT)
        return;
    for (size_t i = 0; i < LENGTH_OF(of_that_task); i++)
        if (source_of(options->value[of_that_task[i]]) == FROM_ENVIRONMENT)
            effective_drop(options, of_that_task[i]);
}

/* --whole cancels what would narrow the step, unless that is stronger or on the command line. */
static void resolve_whole(struct effective_options *options)
{
    static const enum setting_key narrowing[] = {SET_CPUS_PER_TASK, SET_CORES_PER_TASK,
                                                 SET_CPUS_PER_GPU, SET_EXACT, SET_EXCLUSIVE};
    for (size_t i = 0; options->number[SET_WHOLE] && i < LENGTH_OF(narrowing); i++) {
        const struct setting_value *value = options->value[narrowing[i]];
        if (!is_explicit(value) && source_of(value) <= source_of(options->value[SET_WHOLE]))
            effective_drop(options, narrowing[i]);
    }
}

/* The daemons of another launcher divide their nodes among its ranks, so each gets all that the job
 * holds there, whatever sizes the job or the line has. They claim nothing. */
static void resolve_external_launcher(struct effective_options *options)
{
    static const enum setting_key kept[] = {
        SET_NODES,    SET_NODELIST,   SET_EXCLUDE,   SET_AVOID,    SET_POOL,
        SET_RELATIVE, SET_CONSTRAINT, SET_HET_GROUP, SET_MIN_GPUS, SET_EXTERNAL_LAUNCHER};
    if (!options->number[SET_EXTERNAL_LAUNCHER])
        return;
    bool is_kept[SETTING_KEY_COUNT] = {false};
    for (size_t i = 0; i < LENGTH_OF(kept); i++)
        is_kept[kept[i]] = true;
    is_kept[SET_NTASKS] = is_explicit(options->value[SET_NTASKS]);
    is_kept[SET_NTASKS_PER_NODE] = is_explicit(options->value[SET_NTASKS_PER_NODE]);
    for (enum setting_key key = 0; key < SETTING_KEY_COUNT; key++)
        if (!is_kept[key])
            effective_drop(options, key);
    options->number[SET_OVERLAP] = true;
}

static bool is_narrowed(const struct effective_options *options,
                        const struct placement_input *input, size_t part)
{
    const bool has_components = input->allocation->component_count > 1;
    for (size_t other = 0; !options->has_own_nodes && other < input->part_count; other++)
        if (other != part && (!has_components || request_component(input->parts[other]) ==
                                                     options->number[SET_HET_GROUP]))
            return true;
    if (options->number[SET_EXACT] || options->number[SET_EXCLUSIVE])
        return true;
    /* Beside --whole, -c still sizes the tasks. */
    return effective_size(options) && !explicit_number(options, SET_WHOLE);
}

static bool resolve_component(struct effective_options *options,
                              const struct placement_input *input, struct error *error)
{
    const struct allocation *allocation = input->allocation;
    /* In an ordinary job, the numbers only give the order of the programs. */
    if (allocation->component_count <= 1 && input->part_count > 1)
        effective_drop(options, SET_HET_GROUP);
    const struct setting_value *group = options->value[SET_HET_GROUP];
    if (!group || group->number < MAX(allocation->component_count, 1))
        return true;
    if (allocation->component_count <= 1)
        return fail(error, "%s: the job is not heterogeneous. Leave the option out", group->label);
    return fail(error, "%s: the job has only components 0 to %zu", group->label,
                allocation->component_count - 1);
}

bool effective_options_resolve(struct effective_options *options,
                               const struct placement_input *input, size_t part, bool has_own_nodes,
                               struct strings *notes, struct error *error)
{
    *options = (struct effective_options){.has_own_nodes = has_own_nodes};
    if (!choose_values(options, input->parts[part], error) ||
        !resolve_component(options, input, error))
        return false;
    resolve_external_launcher(options);
    if (input->allocation->site.exclusive_is_not_exact)
        effective_drop(options, SET_EXCLUSIVE);
    if (!resolve_no_gpus(options, error))
        return false;
    resolve_torchruns_task(options, input->allocation);
    resolve_whole(options);
    resolve_cpus_per_gpu(options, input->allocation);
    if (!resolve_rivals(options, error) || !resolve_threads(options, error) ||
        !resolve_gpu_counts(options, error) || !resolve_gpu_types(options, error))
        return false;
    resolve_cpu_method(options);
    resolve_distribution(options, notes);
    note_what_has_no_effect(options, notes);
    options->socket = (enum topology_level)options->number[SET_SOCKET];
    options->overcommit = options->number[SET_OVERCOMMIT];
    options->narrowed = is_narrowed(options, input, part);
    return true;
}

static const struct setting_value *first_of(const struct effective_options *options,
                                            enum setting_key first, enum setting_key second,
                                            enum setting_key third)
{
    if (options->value[first])
        return options->value[first];
    return options->value[second] ? options->value[second] : options->value[third];
}

const struct setting_value *effective_size(const struct effective_options *options)
{
    return first_of(options, SET_CPUS_PER_TASK, SET_CORES_PER_TASK, SET_CPUS_PER_GPU);
}

const struct setting_value *effective_gpu_count(const struct effective_options *options)
{
    return first_of(options, SET_GPUS_PER_NODE, SET_GPUS_PER_SOCKET, SET_GPUS);
}

const struct setting_value *effective_gpus_for_tasks(const struct effective_options *options)
{
    const struct setting_value *per_gpu = options->value[SET_NTASKS_PER_GPU];
    return per_gpu ? per_gpu : options->value[SET_GPUS_PER_TASK];
}

const struct setting_value *effective_memory(const struct effective_options *options)
{
    /* An inherited amount describes the job. Claiming it would run steps one at a time. */
    const struct setting_value *memory =
        first_of(options, SET_MEM, SET_MEM_PER_CPU, SET_MEM_PER_GPU);
    return source_of(memory) == FROM_ENVIRONMENT ? NULL : memory;
}

size_t explicit_number(const struct effective_options *options, enum setting_key key)
{
    return is_explicit(options->value[key]) ? options->number[key] : 0;
}

struct gpu_binding effective_gpu_binding(const struct effective_options *options)
{
    const struct setting_value *bind = options->value[SET_GPU_BIND];
    const struct setting_value *per_task = options->value[SET_GPUS_PER_TASK];
    if (bind && bind->binding.method != BIND_CLOSEST) {
        const bool repeats_per_task = per_task && bind->binding.method == BIND_PER_TASK &&
                                      quirk_gpu_binding_repeats_count(bind);
        if (!repeats_per_task)
            return (struct gpu_binding){bind->binding.method, bind->binding.number, bind};
    }
    if (!bind && options->number[SET_TASK_FOR_EACH_GPU])
        return (struct gpu_binding){BIND_LOCAL_RANK, 0, options->value[SET_TASK_FOR_EACH_GPU]};
    if (per_task)
        return (struct gpu_binding){BIND_PER_TASK, options->number[SET_GPUS_PER_TASK], per_task};
    if (options->value[SET_NTASKS_PER_GPU])
        return (struct gpu_binding){BIND_PER_TASK, 1, options->value[SET_NTASKS_PER_GPU]};
    if (bind)
        return (struct gpu_binding){BIND_CLOSEST, 0, bind};
    return (struct gpu_binding){.method = BIND_NONE};
}

bool step_claims_gpus(const struct effective_options *options)
{
    const struct setting_value *count = effective_gpu_count(options);
    return !options->narrowed || effective_gpu_binding(options).method != BIND_NONE ||
           effective_gpus_for_tasks(options) || (count && source_of(count) != FROM_ENVIRONMENT);
}
