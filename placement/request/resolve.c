/* The command line outranks variables, which outrank the user's file, which outranks the
 * site's. Of two values that contradict, the weaker gives way; two typed ones are refused. */
#include "placement/request/resolve.h"

#include "common/limits.h"
#include "common/memory.h"
#include "placement/report/phrase.h"

#include <strings.h>

bool fail_contradiction(struct error *error, const struct value *one, const struct value *other)
{
    return fail(error, "%s contradicts %s: leave out one of them", one->label, other->label);
}

void terms_drop(struct terms *terms, enum setting_key key)
{
    terms->of[key] = NULL;
    terms->number[key] = 0;
}

static bool is_bundled(const struct value *value)
{
    return value->key != value->setting->key;
}

static bool is_binding(const struct value *value)
{
    return value->key == SET_CPU_BIND || value->key == SET_GPU_BIND || value->key == SET_MEM_BIND;
}

static bool outranks(const struct value *later, const struct value *earlier)
{
    if (!earlier)
        return true;
    /* A policy is no default: a stronger source can tighten it, but not lift it. */
    if (later->key == SET_MIN_GPUS)
        return later->number > earlier->number;
    return source_of(later) >= source_of(earlier);
}

/* "verbose" and its like hold beside a stronger value that does not say otherwise. */
static unsigned merge_flags(unsigned weaker, unsigned stronger)
{
    return stronger | (stronger & FLAG_QUIET ? 0 : weaker & FLAG_VERBOSE);
}

static void gather_flags(struct terms *terms, const struct value *value)
{
    unsigned *flags = value->key == SET_CPU_BIND   ? &terms->cpu_flags
                      : value->key == SET_GPU_BIND ? &terms->gpu_flags
                                                   : &terms->memory_flags;
    const unsigned kept = value->binding.method ? 0 : *flags & FLAG_PREFER;
    *flags = merge_flags(*flags, value->binding.flags) | kept;
}

/* Finds each key's strongest value among plain options, and apart from those among bundles. */
static void gather(struct terms *terms, const struct request *request,
                   const struct value *bundled[SETTING_KEY_COUNT])
{
    for (enum source source = FROM_DEFAULT; source <= FROM_COMMAND_LINE; source++)
        for (size_t i = 0; i < request_setting_count(request); i++)
            for (const struct value *value = request_values(request, i);
                 value && source_of(value) == source; value = value->next) {
                const struct value **place = is_bundled(value) ? bundled : terms->of;
                if (is_binding(value))
                    gather_flags(terms, value);
                const bool only_flags = is_binding(value) && !value->binding.method &&
                                        !(value->binding.flags & FLAG_PREFER);
                if (!only_flags && outranks(value, place[value->key]))
                    place[value->key] = value;
            }
}

static bool same_types(const struct gpu_types *one, const struct gpu_types *other)
{
    const char *a = one->types[0].name, *b = other->types[0].name;
    return !a || !b || strcasecmp(a, b) == 0;
}

static bool agree(const struct value *plain, const struct value *bundled)
{
    if (plain->key == SET_GPU_BIND)
        return plain->binding.method == bundled->binding.method && !plain->binding.list &&
               plain->binding.number == bundled->binding.number;
    return plain->number == bundled->number && same_types(&plain->gpus, &bundled->gpus);
}

static bool choose_values(struct terms *terms, const struct request *request, struct error *error)
{
    const struct value *bundled[SETTING_KEY_COUNT] = {0};
    gather(terms, request, bundled);
    for (size_t key = 0; key < SETTING_KEY_COUNT; key++) {
        const struct value *plain = terms->of[key];
        if (key != SET_UNTRACKED && is_typed(plain) && is_typed(bundled[key]) &&
            !agree(plain, bundled[key]))
            return fail_contradiction(error, plain, bundled[key]);
        if (!plain || source_of(bundled[key]) > source_of(plain))
            terms->of[key] = bundled[key];
        terms->number[key] = terms->of[key] ? terms->of[key]->number : 0;
    }
    return true;
}

/* Keeps one of two values that cannot both hold; between equals, the first. */
static bool keep_one(struct terms *terms, enum setting_key first, enum setting_key second,
                     struct error *error)
{
    const struct value *one = terms->of[first], *other = terms->of[second];
    if (!one || !other)
        return true;
    if (is_typed(one) && is_typed(other))
        return fail_contradiction(error, one, other);
    terms_drop(terms, source_of(other) > source_of(one) ? first : second);
    return true;
}

static void yield_to_stronger(struct terms *terms, enum setting_key key, enum setting_key stronger)
{
    if (source_of(terms->of[key]) < source_of(terms->of[stronger]))
        terms_drop(terms, key);
}

static bool settle_rivals(struct terms *terms, struct error *error)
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
        if (!keep_one(terms, rivals[i][0], rivals[i][1], error))
            return false;
    /* --exclusive and --overlap contradict, but a flag that is off is no rival. */
    return !terms->number[SET_EXCLUSIVE] || !terms->number[SET_OVERLAP] ||
           keep_one(terms, SET_OVERLAP, SET_EXCLUSIVE, error);
}

static bool settle_threads(struct terms *terms, struct error *error)
{
    const bool hint_is_one = terms->number[SET_HINT] != HINT_MULTITHREAD;
    const bool count_is_one = terms->number[SET_THREADS_PER_CORE] == 1;
    if (hint_is_one != count_is_one && !keep_one(terms, SET_THREADS_PER_CORE, SET_HINT, error))
        return false;
    yield_to_stronger(terms, SET_HINT, SET_THREADS_PER_CORE);

    terms->threads_per_core = MAX_CPUS;
    if (terms->of[SET_HINT] && hint_is_one) {
        terms->threads_cause = terms->of[SET_HINT];
        terms->threads_per_core = 1;
    } else if (terms->of[SET_THREADS_PER_CORE]) {
        terms->threads_cause = terms->of[SET_THREADS_PER_CORE];
        terms->threads_per_core = (unsigned)terms->number[SET_THREADS_PER_CORE];
    }
    return true;
}

static void settle_cpu_method(struct terms *terms)
{
    const struct value *cause;
    if ((cause = terms->of[SET_CPU_BIND]))
        terms->cpu_method = cause->binding.method;
    else if ((cause = terms->of[SET_HINT]))
        terms->cpu_method = cause->number <= HINT_MEMORY_BOUND ? BIND_CORES : BIND_THREADS;
    else if ((cause = terms->of[SET_THREADS_PER_CORE]))
        terms->cpu_method = BIND_THREADS;
    else if ((cause = terms->of[SET_NTASKS_PER_CORE]))
        terms->cpu_method = cause->number == 1 ? BIND_CORES : BIND_THREADS;
    terms->cpu_method_cause = cause;
}

/* Whatever else asks for GPUs contradicts a count of none. */
static bool settle_no_gpus(struct terms *terms, struct error *error)
{
    static const enum setting_key keys[] = {
        SET_GPUS,          SET_GPUS_PER_NODE,  SET_GPUS_PER_SOCKET,
        SET_GPUS_PER_TASK, SET_NTASKS_PER_GPU, SET_CPUS_PER_GPU};
    for (size_t none = 0; none < LENGTH_OF(keys); none++)
        for (size_t some = 0; some < LENGTH_OF(keys); some++)
            if (!terms->number[keys[none]] && terms->number[keys[some]] &&
                !keep_one(terms, keys[none], keys[some], error))
                return false;
    for (size_t i = 0; i < LENGTH_OF(keys); i++)
        if (terms->of[keys[i]] && !terms->number[keys[i]]) {
            terms->without_gpus = true;
            terms_drop(terms, keys[i]);
        }
    return true;
}

static bool settle_gpu_counts(struct terms *terms, struct error *error)
{
    const bool one_to_one =
        terms->number[SET_GPUS_PER_TASK] == 1 && terms->number[SET_NTASKS_PER_GPU] == 1;
    if (!one_to_one && !keep_one(terms, SET_GPUS_PER_TASK, SET_NTASKS_PER_GPU, error))
        return false;
    yield_to_stronger(terms, SET_GPUS, SET_GPUS_PER_NODE);
    yield_to_stronger(terms, SET_GPUS, SET_GPUS_PER_SOCKET);
    yield_to_stronger(terms, SET_GPUS_PER_NODE, SET_GPUS);
    yield_to_stronger(terms, SET_GPUS_PER_SOCKET, SET_GPUS);
    if (terms_typed(terms, SET_GPUS) && !keep_one(terms, SET_GPUS, SET_GPUS_PER_SOCKET, error))
        return false;
    const size_t per_node = terms_typed(terms, SET_GPUS_PER_NODE);
    if (per_node && terms_typed(terms, SET_GPUS) % per_node)
        return fail_contradiction(error, terms->of[SET_GPUS], terms->of[SET_GPUS_PER_NODE]);

    /* Slurm exports per_task:N beside --gpus-per-task=N, as an echo rather than a wish. */
    const struct value *bind = terms->of[SET_GPU_BIND];
    if (bind && (bind->binding.method == BIND_PER_TASK || bind->binding.method == BIND_SINGLE)) {
        yield_to_stronger(terms, SET_GPU_BIND, SET_GPUS_PER_TASK);
        yield_to_stronger(terms, SET_GPU_BIND, SET_NTASKS_PER_GPU);
        yield_to_stronger(terms, SET_GPU_BIND, SET_TASK_FOR_EACH_GPU);
    }
    return true;
}

static bool settle_gpu_types(struct terms *terms, struct error *error)
{
    for (enum setting_key key = SET_GPUS; key <= SET_GPUS_PER_TASK; key++) {
        const struct value *value = terms->of[key];
        if (!value || (value->gpus.count == 1 && !value->gpus.types[0].name))
            continue;
        if (is_typed(value) && is_typed(terms->gpu_types) &&
            !same_types(&value->gpus, &terms->gpu_types->gpus))
            return fail_contradiction(error, terms->gpu_types, value);
        if (is_typed(value) && key == SET_GPUS && value->gpus.count > 1)
            return fail(error,
                        "%s: a total does not say which tasks get which type. Give the types "
                        "with --gpus-per-node or --gpus-per-task, or a program each with ':'",
                        value->label);
        if (source_of(value) >= source_of(terms->gpu_types))
            terms->gpu_types = value;
    }
    return true;
}

static void settle_distribution(struct terms *terms, struct strings *notes)
{
    const struct value *chosen = terms->of[SET_DISTRIBUTION], *hosts = terms->of[SET_NODELIST];
    struct distribution *distribution = &terms->distribution;
    if (!chosen)
        return;
    *distribution = chosen->distribution;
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

static void note_what_has_no_effect(const struct terms *terms, struct strings *notes)
{
    const struct value *untracked = terms->of[SET_UNTRACKED];
    if (is_typed(untracked))
        say(notes,
            "%s: pxrun shares out only CPUs, GPUs and memory, so every step sees all of "
            "the job's '%s'",
            untracked->label, untracked->names.items[0]);
    if (terms->memory_flags & FLAG_SORT)
        say(notes, "--mem-bind=sort has no effect");
}

/* A site's default for GPU jobs must not narrow the steps of other jobs. */
static void settle_cpus_per_gpu(struct terms *terms, const struct allocation *allocation)
{
    if (!terms->of[SET_CPUS_PER_GPU] || is_typed(terms->of[SET_CPUS_PER_GPU]))
        return;
    for (size_t i = 0; !terms->without_gpus && i < allocation->node_count; i++)
        if (!hwloc_bitmap_iszero(allocation->nodes[i].held.gpus))
            return;
    terms_drop(terms, SET_CPUS_PER_GPU);
}

bool terms_settle(struct terms *terms, const struct placement_input *input, size_t part,
                  struct strings *notes, struct error *error)
{
    *terms = (struct terms){0};
    if (!choose_values(terms, input->parts[part], error) || !settle_no_gpus(terms, error))
        return false;
    settle_cpus_per_gpu(terms, input->allocation);
    if (!settle_rivals(terms, error) || !settle_threads(terms, error) ||
        !settle_gpu_counts(terms, error) || !settle_gpu_types(terms, error))
        return false;
    settle_cpu_method(terms);
    settle_distribution(terms, notes);
    note_what_has_no_effect(terms, notes);
    terms->socket = (enum level)terms->number[SET_SOCKET];
    terms->overcommit = terms->number[SET_OVERCOMMIT];
    terms->narrowed = input->part_count > 1 || terms_size(terms) || terms->number[SET_EXACT] ||
                      terms->number[SET_EXCLUSIVE];
    return true;
}

static const struct value *first_of(const struct terms *terms, enum setting_key first,
                                    enum setting_key second, enum setting_key third)
{
    if (terms->of[first])
        return terms->of[first];
    return terms->of[second] ? terms->of[second] : terms->of[third];
}

const struct value *terms_size(const struct terms *terms)
{
    return first_of(terms, SET_CPUS_PER_TASK, SET_CORES_PER_TASK, SET_CPUS_PER_GPU);
}

const struct value *terms_gpu_count(const struct terms *terms)
{
    return first_of(terms, SET_GPUS_PER_NODE, SET_GPUS_PER_SOCKET, SET_GPUS);
}

const struct value *terms_gpus_for_tasks(const struct terms *terms)
{
    const struct value *per_gpu = terms->of[SET_NTASKS_PER_GPU];
    return per_gpu ? per_gpu : terms->of[SET_GPUS_PER_TASK];
}

const struct value *terms_memory(const struct terms *terms)
{
    /* An inherited amount describes the job. Claiming it would run steps one at a time. */
    const struct value *memory = first_of(terms, SET_MEM, SET_MEM_PER_CPU, SET_MEM_PER_GPU);
    return source_of(memory) == FROM_ENVIRONMENT ? NULL : memory;
}

size_t terms_typed(const struct terms *terms, enum setting_key key)
{
    return is_typed(terms->of[key]) ? terms->number[key] : 0;
}

struct gpu_binding terms_gpu_binding(const struct terms *terms)
{
    const struct value *bind = terms->of[SET_GPU_BIND];
    const struct value *per_task = terms->of[SET_GPUS_PER_TASK];
    if (bind && bind->binding.method != BIND_CLOSEST) {
        const bool is_echo = bind->binding.method == BIND_PER_TASK && per_task && !is_typed(bind);
        if (!is_echo)
            return (struct gpu_binding){bind->binding.method, bind->binding.number, bind};
    }
    if (!bind && terms->number[SET_TASK_FOR_EACH_GPU])
        return (struct gpu_binding){BIND_LOCAL_RANK, 0, terms->of[SET_TASK_FOR_EACH_GPU]};
    if (per_task)
        return (struct gpu_binding){BIND_PER_TASK, terms->number[SET_GPUS_PER_TASK], per_task};
    if (terms->of[SET_NTASKS_PER_GPU])
        return (struct gpu_binding){BIND_PER_TASK, 1, terms->of[SET_NTASKS_PER_GPU]};
    return (struct gpu_binding){bind ? BIND_CLOSEST : BIND_NONE, 0, bind};
}

bool terms_claim_gpus(const struct terms *terms)
{
    const struct value *count = terms_gpu_count(terms);
    return !terms->narrowed || terms_gpu_binding(terms).method != BIND_NONE ||
           terms_gpus_for_tasks(terms) || (count && source_of(count) != FROM_ENVIRONMENT);
}
