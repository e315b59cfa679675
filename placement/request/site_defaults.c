#include "placement/request/site_defaults.h"

#include "placement/report/phrase.h"

static bool add(struct request *defaults, enum setting_key key, const char *value,
                const char *parameter, struct error *error)
{
    const struct setting setting = {key, value, {FROM_SLURM_CONF, parameter}};
    return request_add(defaults, &setting, error);
}

static bool add_all(struct request *defaults, const struct site_config *site, struct error *error)
{
    if (site->pack_nodes && !add(defaults, SET_DISTRIBUTION, "Pack", "CR_Pack_Nodes", error))
        return false;
    if (site->core_default_dist_block &&
        !add(defaults, SET_DISTRIBUTION, "*:block", "CR_CORE_DEFAULT_DIST_BLOCK", error))
        return false;
    if (*site->socket && !add(defaults, SET_SOCKET, site->socket, "SlurmdParameters", error))
        return false;
    if (!*site->cpu_bind)
        return true;
    const struct phrase parameter = phrase("%s=%s", site->cpu_bind_parameter, site->cpu_bind);
    return add(defaults, SET_CPU_BIND, site->cpu_bind, parameter.text, error);
}

struct request *site_defaults_create(const struct site_config *site, struct error *error)
{
    struct request *defaults = request_create();
    if (add_all(defaults, site, error))
        return defaults;
    request_destroy(defaults);
    return NULL;
}

static void apply_distribution(struct effective_options *options, const struct setting_value *value)
{
    struct distribution *distribution = &options->distribution;
    const bool in_blocks =
        distribution->nodes == ORDER_DEFAULT || distribution->nodes == ORDER_BLOCK;
    if (value->distribution.pack && in_blocks && !distribution->pack && !distribution->no_pack) {
        distribution->pack = true;
        options->node_order_cause = value;
    }
    if (value->distribution.sockets != ORDER_DEFAULT && distribution->sockets == ORDER_DEFAULT) {
        distribution->sockets = value->distribution.sockets;
        options->socket_order_cause = value;
    }
}

/* As in srun, a binding that --hint or its like only implies comes first too. */
static void apply_cpu_bind(struct effective_options *options, const struct setting_value *value)
{
    if (!(options->cpu_flags & FLAG_QUIET))
        options->cpu_flags |= value->binding.flags;
    if (options->cpu_method == BIND_UNSET && value->binding.method != BIND_UNSET) {
        options->cpu_method = value->binding.method;
        options->cpu_method_cause = value;
    }
}

static void apply_socket(struct effective_options *options, const struct setting_value *value)
{
    if (source_of(options->value[SET_SOCKET]) != FROM_DEFAULT)
        return;
    options->value[SET_SOCKET] = value;
    options->number[SET_SOCKET] = value->number;
    options->socket = (enum topology_level)value->number;
}

void site_defaults_apply(struct effective_options *options, const struct request *defaults)
{
    for (size_t i = 0; i < request_setting_count(defaults); i++) {
        const struct setting_value *value = request_values(defaults, i);
        if (value->key == SET_DISTRIBUTION)
            apply_distribution(options, value);
        else if (value->key == SET_SOCKET)
            apply_socket(options, value);
        else
            apply_cpu_bind(options, value);
    }
}
