/* Bytes on a channel, plain or encrypted, and every payload's decoder behind it. */
#include "common/filename.h"
#include "common/memory.h"
#include "pmix_server/proto/briefing.h"
#include "pmix_server/proto/step_info.h"
#include "pmix_server/proto/submission.h"
#include "pmix_server/transport/tree.h"

#include <sodium.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

static void decode_submission(struct reader *reader)
{
    struct submission submission = {0};
    if (submission_unpack(reader, &submission, &(struct error){0})) {
        uint32_t offset;
        launch_rule_for(&submission.launch, 3, &offset);
    }
    submission_free(&submission);
}

static void decode_facts(struct reader *reader)
{
    struct step_facts facts = {0};
    facts_unpack(reader, &facts);
    if (!reader->failed && facts.map.task_count < 1000) {
        free(taskmap_counts(&facts.map));
        free(taskmap_for_pmi(&facts.map));
    }
    facts_free(&facts);
}

static void decode_layout(struct reader *reader)
{
    struct layout layout;
    layout_unpack(reader, 2, &layout);
    layout_free_unpacked(&layout);
}

static void decode_adoption(struct reader *reader)
{
    struct tree_settings settings = {0};
    struct strings addresses = {0};
    tree_unpack_adoption(reader, &settings, &addresses);
    tree_settings_free(&settings);
    strings_free(&addresses);
}

static void decode_job(struct reader *reader)
{
    struct job job = {0};
    job_unpack(reader, &job);
    job_free(&job);
}

static void decode_records(struct reader *reader)
{
    task_end_unpack(reader, 8);
    published_unpack(reader);
}

static void decode_text(struct reader *reader)
{
    char *text = xstrndup(reader->rest.data, reader->rest.length);
    briefing_parse(text, &(struct briefing){0}, &(struct error){0});
    filename_is_per_task(text);
    free(filename_expand(
        text, &(struct filename_values){&(struct strings){0}, "/", "job", 1, 2, 3, "n"}));
    free(text);
}

static void on_frame(void *closed, const struct frame *frame)
{
    (void)closed;
    static void (*const decoders[])(struct reader *) = {
        decode_submission, decode_facts,   decode_layout, decode_adoption,
        decode_job,        decode_records, decode_text};
    decoders[frame->type % LENGTH_OF(decoders)](&(struct reader){.rest = frame->payload});
}

static void on_closed(void *closed, int cause)
{
    (void)cause;
    *(bool *)closed = true;
}

static void receive(const uint8_t *data, size_t size, bool encrypted)
{
    static const struct channel_handlers handlers = {on_frame, on_closed};
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends) < 0 ||
        write(ends[1], data, size) < 0)
        abort();
    close(ends[1]);
    bool closed = false;
    struct channel *channel = channel_create(EV_DEFAULT, ends[0], &handlers, &closed);
    if (encrypted)
        channel_encrypt(channel, &(struct secret){{0}}, ROLE_LISTENER);
    while (!closed)
        ev_run(EV_DEFAULT, EVRUN_ONCE);
    channel_destroy(channel);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size == 0 || sodium_init() < 0)
        return 0;
    /* Once as a payload whose header is right, which random bytes rarely manage. */
    on_frame(NULL, &(struct frame){.type = data[0], .payload = {(const char *)data + 1, size - 1}});
    receive(data, size, false);
    receive(data, size, true);
    return 0;
}
