/* The spellings of placement's values. */
#include "tests/placement/model.h"

#include "common/buffer.h"
#include "common/memory.h"
#include "placement/report/phrase.h"
#include "placement/request/setting_value.h"
#include "tests/tap.h"

#include <inttypes.h>
#include <string.h>

/* Each means what the plain spelling beside it does. */
static const char *const synonyms[][2] = {
    {"--nodes=2k", "--nodes=2048-2048"},
    {"--mem=2G", "--mem=2048"},
    {"--mem=2gb", "--mem=2048M"},
    {"--mem=1TiB", "--mem=1048576"},
    {"--mem=1025K", "--mem=2"},
    {"--gres=gpu", "--gpus-per-node=1"},
    {"--gres=gpu:a100", "--gpus-per-node=a100:1"},
    {"--gres=gres:gpu:a100:2,gpu:v100:1", "--gpus-per-node=a100:2,v100:1"},
    {"--gres=gpu:1g.5gb:2", "--gpus-per-node=1g.5gb:2"},
    {"--gres=none", "--gpus-per-node=0"},
    {"--tres-per-task=cpu=2,gres/gpu=1", "--cpus-per-task=2 --gpus-per-task=1"},
    {"--tres-per-task=cpu:2,gres:gpu:1", "--cpus-per-task=2 --gpus-per-task=1"},
    {"--tres-per-task=gres/gpu:tesla=1", "--gpus-per-task=tesla:1"},
    {"--tres-bind=gres/gpu:verbose,per_task:1", "--gpu-bind=v,per_task:1"},
    {"--tres-bind=gpu:map:1,0", "--gpu-bind=map_gpu:1,0"},
    {"--gpu-bind=mask_gpu:0x3,C", "--gpu-bind=list:0-1:2,3"},
    {"--cpu-bind=q", "--cpu-bind=quiet"},
    {"--cpu-bind=Core,V", "--cpu-bind=verbose,cores"},
    {"--cpu-bind=map_cpu:0x10*2,010,verbose", "--cpu-bind=v,list:16:16:10"},
    {"--cpu-bind=mask_cpu:fe,0XFE00,", "--cpu-bind=list:1-7:9-15"},
    {"--cpu-bind=mask_cpu:0x00010000000000000000", "--cpu-bind=map_cpu=64"},
    {"--cpu-bind=mask_ldom:3", "--cpu-bind=list_ldom:0-1"},
    {"--mem-bind=p,nosort,map_mem:1", "--mem-bind=list:1,prefer"},
    {"--distribution=Block:*,NoPack", "--distribution=block"},
    {"--distribution=pack", "--distribution=*:*:*,Pack"},
    {"--nodelist=n[1-2],n2,m", "--nodelist=n1,n2,n2,m"},
};

static const char *const malformed[] = {
    "--ntasks=0",
    "--ntasks=-1",
    "--ntasks=4x",
    "--ntasks=2000000000",
    "--ntasks=",
    "--nodes=3-2",
    "--nodes=1-",
    "--nodes=999k",
    "--mem=1.5G",
    "--mem=G",
    "--mem=1099511627776T",
    "--hint=fast",
    "--socket=l2",
    "--gpus=a100",
    "--gpus=,",
    "--gpus-per-node=1000,25",
    "--gpus-per-task=1,1,1,1,1,1,1,1,1",
    "--gres=gpu:a100:x",
    "--gres=2",
    "--tres-per-task=cpu=0",
    "--tres-bind=closest",
    "--distribution=plane",
    "--distribution=plane=0",
    "--distribution=fcyclic",
    "--distribution=block:plane=2",
    "--distribution=block:block:block:block",
    "--distribution=block,",
    "--cpu-bind=",
    "--cpu-bind=cores,threads",
    "--cpu-bind=cores:2",
    "--cpu-bind=map_cpu",
    "--cpu-bind=map_cpu:",
    "--cpu-bind=map_cpu:1,,2",
    "--cpu-bind=map_cpu:1-3",
    "--cpu-bind=map_cpu:16384",
    "--cpu-bind=map_cpu:0*0",
    "--cpu-bind=map_cpu:0*4000000000",
    "--cpu-bind=map_cpu:0*32768,1",
    "--cpu-bind=mask_cpu:0x0",
    "--cpu-bind=list:0-4000000000",
    "--cpu-bind=list:3-1",
    "--gpu-bind=cores",
    "--gpu-bind=single:0",
    "--mem-bind=closest",
    "--nodelist=n[1-4000000000]",
    "--nodelist=",
};

static void spell_out(struct buffer *text, const struct setting_value *value)
{
    const struct distribution *order = &value->distribution;
    const struct bind_option *binding = &value->binding;
    buffer_printf(text, "%s %" PRIu64 "-%" PRIu64 ", order %d:%d:%d %u %d, method %d %u %u:",
                  setting_key_name(value->key), value->number, value->most_nodes, order->nodes,
                  order->sockets, order->cores, order->plane_size, order->pack, binding->method,
                  binding->flags, binding->number);
    for (size_t i = 0; i < binding->length; i++)
        buffer_printf(text, " %s", members(bind_option_entry(binding, i)).text);
    for (size_t i = 0; i < value->gpus.count; i++)
        buffer_printf(text, " %u %s", value->gpus.types[i].gpus,
                      value->gpus.types[i].name ? value->gpus.types[i].name : "of any type");
    for (size_t i = 0; i < value->names.count; i++)
        buffer_printf(text, " %s", value->names.items[i]);
}

static char *meaning_of(const char *settings)
{
    struct error error;
    struct request *request = model_request(settings, &error);
    if (!request)
        return xasprintf("%s is refused: %s", settings, error.text);
    struct buffer text = {0};
    for (size_t i = 0; i < request_setting_count(request); i++)
        for (const struct setting_value *value = request_values(request, i); value;
             value = value->next)
            spell_out(&text, value);
    request_destroy(request);
    return buffer_take(&text);
}

int main(void)
{
    for (size_t i = 0; i < LENGTH_OF(synonyms); i++) {
        char *got = meaning_of(synonyms[i][0]), *expected = meaning_of(synonyms[i][1]);
        tap_same_text(got, expected, "%s is %s", synonyms[i][0], synonyms[i][1]);
        free(got);
        free(expected);
    }
    struct error error;
    for (size_t i = 0; i < LENGTH_OF(malformed); i++) {
        struct request *request = model_request(malformed[i], &error);
        tap_ok(!request && error.status == STATUS_USAGE && starts_with(error.text, malformed[i]),
               "%s is a usage error that names it", malformed[i]);
        request_destroy(request);
    }
    model_request("/ntasks=%n%s", &error);
    tap_contains(error.text, "ntasks = %n%s (/ntasks)", "a file's value is named with its place");
    return tap_done();
}
