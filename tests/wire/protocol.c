/* The messages' layouts against the protocol's version, and their decoders against bad input. */
#include "tests/tap.h"
#include "wire/proto/frame.h"

#include <inttypes.h>
#include <sodium.h>
#include <stdlib.h>
#include <string.h>

/* Never change a line of this: raise PROTOCOL_VERSION, and add one. */
static const char *const layouts_by_version[] = {
    [2] = "d5212a1f0c1d0d465b214421d513f466",
    [3] = "a4b532102235de0771ef034358452677",
};

static void describe_schema(const struct schema *schema, struct buffer *text)
{
    for (size_t i = 0; schema && i < schema->field_count; i++) {
        const struct field *field = &schema->fields[i];
        buffer_printf(text, " %s:%d,%zu,%d,%" PRIu64 "(", field->name, (int)field->kind,
                      field->array_length, field->is_list, field->bound);
        describe_schema(field->schema, text);
        buffer_printf(text, ")");
    }
}

static void test_layouts(void)
{
    struct buffer text = {0};
    for (enum message_type type = 0; type < MESSAGE_TYPE_LIMIT; type++) {
        const struct message_row *row = message_row(type);
        if (row->route == NO_SUCH_MESSAGE)
            continue;
        buffer_printf(&text, "\n%d %s %d", (int)type, row->name, row->has_call);
        describe_schema(row->schema, &text);
    }
    unsigned char hash[crypto_generichash_BYTES_MIN];
    char hex[2 * sizeof hash + 1];
    crypto_generichash(hash, sizeof hash, (const unsigned char *)text.data, text.length, NULL, 0);
    buffer_free(&text);
    tap_same_number(LENGTH_OF(layouts_by_version) - 1, PROTOCOL_VERSION,
                    "the protocol's version is the last that this test knows");
    tap_same_text(sodium_bin2hex(hex, sizeof hex, hash, sizeof hash),
                  layouts_by_version[LENGTH_OF(layouts_by_version) - 1],
                  "no message's layout has changed without a new version");
}

static char *hex_of(const struct message *message)
{
    struct buffer stream = {0};
    frame_append_message(&stream, &(struct frame){0}, message);
    char *hex = xcalloc(2 * stream.length + 1, 1);
    sodium_bin2hex(hex, 2 * stream.length + 1, (const unsigned char *)stream.data, stream.length);
    buffer_free(&stream);
    return hex;
}

/* These bytes are what version 1 sent, and what every version must. */
static void test_lasting_messages(void)
{
#define ADDRESS "000000000000000000000000"
    static const struct {
        struct message message;
        const char *hex;
    } cases[] = {
        {{CLIENT_HELLO, .hello = {1, "v"}}, "00000000" ADDRESS "0000000a00000001000000027600"},
        {{.type = CLIENT_STOP}, "00000006" ADDRESS "00000000"},
        {{.type = TELL_WELCOME}, "00000020" ADDRESS "00000000"},
        {{TELL_NOTE, .note = {NOTE_REMARK, "v"}},
         "00000021" ADDRESS "0000000a00000001000000027600"},
        {{TELL_FINISHED, .result = {2, true}}, "00000022" ADDRESS "000000080000000200000001"},
        {{.type = TELL_RETRY}, "00000023" ADDRESS "00000000"},
    };
    for (size_t i = 0; i < LENGTH_OF(cases); i++) {
        char *hex = hex_of(&cases[i].message);
        tap_same_text(hex, cases[i].hex, "%s is the same in every version",
                      message_name(cases[i].message.type));
        free(hex);
    }
}

static bool decodes(enum message_type type, struct bytes payload)
{
    struct message message;
    if (!message_decode(type, payload, &message))
        return false;
    message_free(&message);
    return true;
}

static bool survives(const struct message *message)
{
    struct buffer payload = {0};
    message_encode(message, &payload);
    const bool decoded = decodes(message->type, bytes_of(&payload));
    buffer_free(&payload);
    return decoded;
}

static struct message sample_launch(void)
{
    static char *argv[] = {"true", NULL};
    static struct program program = {.argv = {argv, 1, 2}, .directory = "/"};
    static struct taskmap_block block = {0, 2, 3, 1};
    static struct plan_part part = {.task_count = 6};
    return (struct message){STEP_LAUNCH,
                            .launch = {.launch = {.program_count = 1, .programs = &program},
                                       .info = {.node_list = "n[1-2]",
                                                .map = {6, 2, 1, &block},
                                                .part_count = 1,
                                                .parts = &part}}};
}

static void test_decoders(void)
{
    const struct message launch = sample_launch();
    struct buffer payload = {0}, again = {0};
    message_encode(&launch, &payload);
    struct message decoded;
    tap_ok(message_decode(STEP_LAUNCH, bytes_of(&payload), &decoded), "a launch is decoded");
    message_encode(&decoded, &again);
    tap_ok(again.length == payload.length && memcmp(again.data, payload.data, again.length) == 0,
           "and gives the same bytes again");
    message_free(&decoded);

    size_t accepted = 0;
    for (size_t length = 0; length < payload.length; length++)
        accepted += decodes(STEP_LAUNCH, (struct bytes){payload.data, length});
    tap_same_number((int64_t)accepted, 0, "no shorter piece of it is");
    buffer_append(&payload, "", 1);
    tap_ok(!decodes(STEP_LAUNCH, bytes_of(&payload)), "nor a longer one");
    buffer_free(&payload);
    buffer_free(&again);

    struct message wrong = launch;
    wrong.launch.info.map.task_count++;
    tap_ok(!survives(&wrong), "a task map that contradicts itself is refused");
    wrong = launch;
    wrong.launch.launch.output[STREAM_ERROR].kind = ROUTE_FILE;
    tap_ok(!survives(&wrong), "and a file without a name");
    tap_ok(survives(&(struct message){STEP_SIGNAL, .signal.number = 9}) &&
               !survives(&(struct message){STEP_SIGNAL, .signal.number = -1}),
           "and a number out of range");
    tap_ok(!decodes(MESSAGE_TYPE_LIMIT + 1, (struct bytes){0}), "and a type that is unknown");

    struct slot slots[4] = {0};
    const struct step_info *info = &launch.launch.info;
    tap_ok(layout_fits_step(&(struct layout){.task_count = 3, .slots = slots}, info, 1) &&
               !layout_fits_step(&(struct layout){.task_count = 4, .slots = slots}, info, 1) &&
               !layout_fits_step(&(struct layout){.task_count = 3, .slots = slots}, info, 2),
           "a layout must have as many tasks as the map gives its node");
}

int main(void)
{
    tap_ok(sodium_init() >= 0, "libsodium starts");
    test_layouts();
    test_lasting_messages();
    test_decoders();
    return tap_done();
}
