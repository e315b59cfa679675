/* What scontrol and srun print, slurm.conf, and the job's variables. */
#include "common/memory.h"
#include "launcher/slurm/agents_step.h"
#include "launcher/slurm/gres.h"
#include "launcher/slurm/scontrol.h"
#include "launcher/slurm/site.h"
#include "launcher/slurm/variables.h"
#include "launcher/slurm/version.h"

#include <stdlib.h>

static void use_nodes(struct slurm_facts *facts)
{
    if (facts->nodes.count == 0)
        return;
    struct machine *machine = machine_create(1);
    for (int i = 0; i < 4; i++)
        machine_add_gpu(machine, GPU_UNKNOWN);
    gres_name_gpus(facts->nodes.items[0]->gres, machine);
    machine_destroy(machine);
    struct strings argv = {0};
    agents_step_command(facts, facts->nodes.items[0]->component, &(struct strings){0}, &argv);
    strings_free(&argv);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = xstrndup((const char *)data, size);
    struct job_record record = {0};
    scontrol_parse_job(text, "1", &record);
    scontrol_parse_topology(text, &record.nodes);
    struct slurm_facts facts = {
        .srun = text, .version = slurm_version_parse(text), .nodes = record.nodes};
    slurm_config_init(&facts.config);
    slurm_config_parse(&facts.config, text);
    site_for_placement(&facts);
    use_nodes(&facts);
    slurm_config_free(&facts.config);
    job_record_free(&record);

    struct strings environment = {0};
    struct job_nodes nodes = {0};
    strings_split(&environment, text, "\n");
    slurm_list_nodes(&environment, &nodes, &(struct error){0});
    job_nodes_free(&nodes);
    strings_free(&environment);
    free(text);
    return 0;
}
