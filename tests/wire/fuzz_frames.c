/* Bytes on a channel, plain or encrypted, and every payload's decoder behind it. */
#include "common/filename.h"
#include "common/memory.h"
#include "wire/proto/step_info.h"
#include "wire/proto/submission_messages.h"
#include "wire/transport/briefing.h"
#include "wire/transport/tree.h"

#include <sodium.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

/* What the receivers go on to do with the parts that index each other. */
static void use_message(const struct message *message)
{
    if (message->type == CLIENT_RUN) {
        for (size_t i = 0; i < message->submission.part_count; i++)
            request_destroy(
                part_settings_to_request(&message->submission.parts[i], &(struct error){0}));
        launch_rule_for(&message->submission.launch, 3, &(uint32_t){0});
    } else if (message->type == STEP_INTRODUCE && message->info.map.task_count < 1000) {
        free(taskmap_counts(&message->info.map));
        free(taskmap_expand(&message->info.map));
        free(taskmap_for_pmi(&message->info.map, 1024));
    }
}

static void decode_text(struct bytes payload)
{
    char *text = xstrndup(payload.data, payload.length);
    briefing_parse(text, &(struct briefing){0}, &(struct error){0});
    filename_is_per_task(text);
    free(filename_expand(
        text, &(struct filename_values){&(struct strings){0}, "/", "job", 1, 2, 3, "n"}));
    free(text);
    for (const char *key, *value; key_values_next(&payload, &key, &value);)
        continue;
}

/* Whatever is accepted must be accepted again once it is encoded. */
static void on_frame(void *closed, const struct frame *frame)
{
    (void)closed;
    struct message message, again;
    if (message_route(frame->type) == NO_SUCH_MESSAGE)
        decode_text(frame->payload);
    if (!frame_decode(frame, &message))
        return;
    use_message(&message);
    struct buffer payload = {0}, summary = {0};
    message_summarize(&message, &summary);
    message_encode(&message, &payload);
    if (!message_decode(message.type, bytes_of(&payload), &again))
        abort();
    message_free(&again);
    message_free(&message);
    buffer_free(&payload);
    buffer_free(&summary);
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
    struct channel *channel = channel_create(EV_DEFAULT, ends[0], "fuzzer", &handlers, &closed);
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
