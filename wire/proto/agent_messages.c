#include "wire/proto/agent_messages.h"

#include <signal.h>

static bool tree_settings_are_valid(const void *decoded)
{
    return ((const struct tree_settings *)decoded)->width > 0;
}

static const struct field tree_settings_fields[] = {
    {FIELD(tree_settings, width)},
    {FIELD(tree_settings, node_timeout)},
    {FIELD(tree_settings, socket_name), .required = true},
    {FIELD(tree_settings, lock_prefix)},
    {FIELD(tree_settings, debug_directory)},
    {FIELD(tree_settings, environment)},
};
const struct schema tree_settings_schema = {SCHEMA(tree_settings),
                                            .is_valid = tree_settings_are_valid};

static const struct field adoption_fields[] = {
    {FIELD(adoption, secret)},    {FIELD(adoption, generation)},
    {FIELD(adoption, is_by_hub)}, {STRUCT(adoption, settings, tree_settings_schema)},
    {FIELD(adoption, addresses)}, {FIELD(adoption, next_address)},
};
const struct schema adoption_schema = {SCHEMA(adoption)};

static const struct field node_report_fields[] = {
    {FIELD(node_report, machine)},    {FIELD(node_report, cpus)},       {FIELD(node_report, gpus)},
    {FIELD(node_report, memory_mib)}, {FIELD(node_report, slurm_step)},
};
const struct schema node_report_schema = {SCHEMA(node_report)};

static const struct field agent_loss_fields[] = {
    {FIELD(agent_loss, loss), .bound = LOSS_COUNT},
    {FIELD(agent_loss, signal), .bound = NSIG},
    {FIELD(agent_loss, error_number)},
    {FIELD(agent_loss, seconds)},
};
const struct schema agent_loss_schema = {SCHEMA(agent_loss)};

static const struct field node_claim_fields[] = {
    {FIELD(node_claim, cpus)},
    {FIELD(node_claim, gpus)},
    {FIELD(node_claim, holds)},
};
const struct schema node_claim_schema = {SCHEMA(node_claim)};

static const struct field outage_fields[] = {
    {FIELD(outage, kind), .bound = OUTAGE_KIND_COUNT},
    {FIELD(outage, seconds)},
};
const struct schema outage_schema = {SCHEMA(outage)};
