#include "wire/proto/message.h"

#include "wire/proto/pack.h"

#include <assert.h>
#include <inttypes.h>
#include <string.h>

#define ROW(type, ...) [type] = {.name = #type, .route = __VA_ARGS__}

static const struct message_row rows[MESSAGE_TYPE_LIMIT] = {
    ROW(CLIENT_HELLO, CLIENT_TO_HUB, &hello_schema),
    ROW(CLIENT_JOB, CLIENT_TO_HUB, &job_schema),
    ROW(CLIENT_RUN, CLIENT_TO_HUB, &submission_schema),
    ROW(CLIENT_PROCEED, CLIENT_TO_HUB),
    ROW(CLIENT_DESCRIBE, CLIENT_TO_HUB),
    ROW(CLIENT_LIST, CLIENT_TO_HUB),
    ROW(CLIENT_STOP, CLIENT_TO_HUB),
    ROW(CLIENT_CANCEL, CLIENT_TO_HUB, &cancellation_schema),
    ROW(CLIENT_SIGNAL, CLIENT_TO_HUB, &client_signal_schema),
    ROW(CLIENT_ASK_STATES, CLIENT_TO_HUB),
    ROW(CLIENT_INPUT, CLIENT_TO_HUB, &input_chunk_schema),
    ROW(CLIENT_WRITTEN, CLIENT_TO_HUB, &byte_count_schema),
    ROW(CLIENT_RESIZE, CLIENT_TO_HUB, &terminal_size_schema),
    ROW(CLIENT_INSPECT, CLIENT_TO_HUB, &inspection_schema),
    ROW(CLIENT_PROGRESS, CLIENT_TO_HUB, &list_progress_schema),
    ROW(CLIENT_RECEIVED, CLIENT_TO_HUB, &byte_count_schema),
    ROW(CLIENT_AMEND, CLIENT_TO_HUB, &record_amendment_schema),
    ROW(CLIENT_WITHDRAW, CLIENT_TO_HUB),
    ROW(CLIENT_PING, CLIENT_TO_HUB),

    ROW(TELL_WELCOME, HUB_TO_CLIENT),
    ROW(TELL_NOTE, HUB_TO_CLIENT, &note_schema),
    ROW(TELL_FINISHED, HUB_TO_CLIENT, &command_result_schema),
    ROW(TELL_RETRY, HUB_TO_CLIENT),
    ROW(TELL_PLACED, HUB_TO_CLIENT, &placed_step_schema),
    ROW(TELL_STARTED, HUB_TO_CLIENT, &started_step_schema),
    ROW(TELL_OUTPUT, HUB_TO_CLIENT, &output_chunk_schema),
    ROW(TELL_WANT_INPUT, HUB_TO_CLIENT),
    ROW(TELL_JSON, HUB_TO_CLIENT, &text_message_schema),
    ROW(TELL_PONG, HUB_TO_CLIENT),
    ROW(TELL_RECORD, HUB_TO_CLIENT, &step_record_schema),
    ROW(TELL_INSPECTED, HUB_TO_CLIENT, &node_inspection_schema),
    ROW(TELL_REFUSED, HUB_TO_CLIENT),
    ROW(TELL_CANCELLED, HUB_TO_CLIENT, &client_signal_schema),
    ROW(TELL_WARNED, HUB_TO_CLIENT, &client_signal_schema),
    ROW(TELL_TRYING_AGAIN, HUB_TO_CLIENT),

    ROW(AGENT_ADOPT, HUB_TO_AGENT, &adoption_schema),
    ROW(AGENT_LEAVING, AGENT_TO_PARENT, &agent_loss_schema),
    ROW(AGENT_REPORT, AGENT_TO_HUB, &node_report_schema),
    ROW(AGENT_LOST, AGENT_TO_HUB, &agent_loss_schema),
    ROW(AGENT_SUSPENDED, AGENT_TO_HUB),
    ROW(AGENT_RESUMED, AGENT_TO_HUB),
    ROW(AGENT_EXIT_WITH, HUB_TO_AGENT, &command_result_schema),
    ROW(AGENT_WARNED, AGENT_TO_HUB),
    ROW(AGENT_TERMINATED, AGENT_TO_HUB),
    ROW(AGENT_OUTAGE, AGENT_TO_HUB, &outage_schema),
    ROW(AGENT_ABANDON, HUB_TO_AGENT),
    ROW(AGENT_BACK, AGENT_TO_HUB),
    ROW(AGENT_REPORTS, AGENT_TO_HUB, &merged_reports_schema),
    ROW(AGENT_PROGRESS, AGENT_TO_HUB, &merged_progress_schema),
    ROW(AGENT_RING, HUB_TO_AGENT, &ring_order_schema, .has_call = true),

    ROW(AGENT_RECEIVED, AGENT_TO_HUB),
    ROW(AGENT_REJOINED, AGENT_TO_HUB),
    ROW(AGENT_REPLAY, HUB_TO_AGENT, &whole_frames_schema),
    ROW(AGENT_RECEIPTS, HUB_TO_AGENT, &whole_frames_schema),
    ROW(AGENT_GAVE_UP, AGENT_TO_HUB),
    ROW(AGENT_NEIGHBOUR, HUB_TO_AGENT, &text_message_schema),
    ROW(AGENT_RIVALLED, AGENT_TO_HUB),
    ROW(AGENT_SHARE_NODE, HUB_TO_AGENT),
    ROW(AGENT_CLAIM, HUB_TO_AGENT, &node_claim_schema),
    ROW(AGENT_OTHERS_HOLD, AGENT_TO_HUB, &node_claim_schema),
    ROW(LINK_CUT_OFF, AGENT_TO_AGENT),
    ROW(LINK_DISMISS, AGENT_TO_AGENT),

    ROW(LINK_ACCEPTED, AGENT_TO_AGENT),
    ROW(LINK_CALLBACK, AGENT_TO_PARENT),
    ROW(LINK_PING, AGENT_TO_AGENT),
    ROW(LINK_PONG, AGENT_TO_PARENT),
    ROW(RING_REQUEST, AGENT_TO_AGENT, &ring_request_schema),
    ROW(RING_CHUNK, AGENT_TO_AGENT, &ring_chunk_schema),

    ROW(TUNNEL_UP, AGENT_TO_HUB, &tunnelled_frame_schema),
    ROW(TUNNEL_DOWN, HUB_TO_AGENT, &whole_frames_schema),
    ROW(TUNNEL_CLOSED, AGENT_TO_HUB),

    ROW(STEP_LAUNCH, HUB_TO_AGENT, &step_launch_schema),
    ROW(STEP_LAYOUT, HUB_TO_STEP, &node_layout_schema),
    ROW(STEP_SHARED, HUB_TO_STEP, &shared_value_schema),
    ROW(STEP_SIGNAL, HUB_TO_STEP, &signal_order_schema),
    ROW(STEP_SIGNALLED, HUB_TO_STEP, &signal_order_schema),
    ROW(STEP_ORPHANED, HUB_TO_STEP),
    ROW(STEP_INPUT, HUB_TO_STEP, &input_chunk_schema),
    ROW(STEP_CREDIT, HUB_TO_STEP, &byte_count_schema),
    ROW(STEP_RESIZE, HUB_TO_STEP, &terminal_size_schema),
    ROW(STEP_INTRODUCE, HUB_TO_STEP, &step_info_schema),
    ROW(STEP_FETCH, HUB_TO_STEP, &fetch_call_schema, .has_call = true),
    ROW(STEP_RANKS_GONE, HUB_TO_STEP, &ranks_gone_schema),
    ROW(STEP_REPLY, HUB_TO_STEP, &reply_schema, .has_call = true),
    ROW(STEP_RELEASE, HUB_TO_STEP),
    ROW(STEP_INSPECT, HUB_TO_STEP, &inspection_schema, .has_call = true),
    ROW(STEP_ASK_BLOCKED, HUB_TO_STEP),
    ROW(STEP_UNCALLED, HUB_TO_STEP),
    ROW(STEP_CHECKED, HUB_TO_STEP),
    ROW(STEP_RENEW, HUB_TO_STEP),

    ROW(NODE_SHARE, STEP_TO_HUB, &shared_value_schema),
    ROW(NODE_STARTED, STEP_TO_HUB),
    ROW(NODE_OUTPUT, STEP_TO_HUB, &output_chunk_schema),
    ROW(NODE_OUTPUT_LOST, STEP_TO_HUB, &text_message_schema),
    ROW(NODE_INPUT_STORED, STEP_TO_HUB),
    ROW(NODE_WANT_INPUT, STEP_TO_HUB),
    ROW(NODE_NOTE, STEP_TO_HUB, &text_message_schema),
    ROW(NODE_JOINED, STEP_TO_HUB),
    ROW(NODE_ENDS, STEP_TO_HUB, &task_ends_schema),
    ROW(NODE_ABORT, STEP_TO_HUB, &rank_abort_schema),
    ROW(NODE_RANK_LOST, STEP_TO_HUB, &rank_number_schema),
    ROW(NODE_RANK_ABSENT, STEP_TO_HUB, &rank_number_schema),
    ROW(NODE_FAULT, STEP_TO_HUB, &text_message_schema),
    ROW(NODE_WARNED, STEP_TO_HUB, &signal_order_schema),
    ROW(NODE_JOB_ENDING, STEP_TO_HUB),
    ROW(NODE_VACATED, STEP_TO_HUB),
    ROW(NODE_DONE, STEP_TO_HUB),
    ROW(NODE_LOST, STEP_TO_HUB, &text_message_schema),
    ROW(NODE_KILLING, STEP_TO_AGENT),
    ROW(NODE_IDLE, STEP_TO_AGENT),
    ROW(NODE_USAGE, STEP_TO_HUB, &step_usage_schema),
    ROW(NODE_FETCHED, STEP_TO_HUB, &fetched_data_schema, .has_call = true),
    ROW(NODE_ANNOUNCE, STEP_TO_HUB, &announcement_schema),
    ROW(NODE_INSPECTED, STEP_TO_HUB, &node_inspection_schema, .has_call = true),
    ROW(NODE_LISTENING, STEP_TO_HUB, &text_message_schema),
    ROW(NODE_CALLED, STEP_TO_HUB),
    ROW(NODE_CHECKED, STEP_TO_HUB, &text_message_schema),
    ROW(NODE_READS_FIFO, STEP_TO_HUB),
    ROW(NODE_QUIET, STEP_TO_HUB),
    ROW(NODE_BUSY, STEP_TO_HUB),
    ROW(NODE_ERROR_TAIL, STEP_TO_HUB, &error_tail_schema),
    ROW(NODE_BLOCKED, STEP_TO_HUB, &blocked_state_schema),

    ROW(CALL_COLLECTIVE, STEP_CALLS_HUB, &collective_call_schema, .has_call = true),
    ROW(CALL_FETCH, STEP_CALLS_HUB, &fetch_call_schema, .has_call = true),
    ROW(CALL_PUBLISH, STEP_CALLS_HUB, &publish_call_schema, .has_call = true),
    ROW(CALL_LOOKUP, STEP_CALLS_HUB, &lookup_call_schema, .has_call = true),
    ROW(CALL_UNPUBLISH, STEP_CALLS_HUB, &unpublish_call_schema, .has_call = true),
    ROW(CALL_SPAWN, STEP_CALLS_HUB, &spawn_call_schema, .has_call = true),
    ROW(CALL_RELATIVES, STEP_CALLS_HUB, NULL, .has_call = true),
};

const struct message_row *message_row(enum message_type type)
{
    static const struct message_row unknown = {.name = "(unknown)", .route = NO_SUCH_MESSAGE};
    return type < MESSAGE_TYPE_LIMIT && rows[type].name ? &rows[type] : &unknown;
}

const char *message_name(enum message_type type)
{
    return message_row(type)->name;
}

enum message_route message_route(enum message_type type)
{
    return message_row(type)->route;
}

static void *body_of(const struct message *message)
{
    return (char *)message + offsetof(struct message, body);
}

void message_encode(const struct message *message, struct buffer *payload)
{
    const struct message_row *row = message_row(message->type);
    assert(row->route != NO_SUCH_MESSAGE);
    if (row->has_call)
        pack_u64(payload, message->call);
    if (row->schema)
        schema_encode(row->schema, body_of(message), payload);
}

bool message_decode(enum message_type type, struct bytes payload, struct message *message)
{
    const struct message_row *row = message_row(type);
    memset(message, 0, sizeof *message);
    message->type = type;
    struct unpacker reader = {.rest = payload};
    if (row->has_call)
        message->call = unpack_u64(&reader);
    if (reader.failed || row->route == NO_SUCH_MESSAGE)
        return false;
    if (!row->schema)
        return reader.rest.length == 0;
    if (schema_decode(row->schema, reader.rest, body_of(message)))
        return true;
    message_free(message);
    return false;
}

void message_free(struct message *message)
{
    const struct schema *schema = message_row(message->type)->schema;
    if (schema)
        schema_free(schema, body_of(message));
}

void message_summarize(const struct message *message, struct buffer *text)
{
    const struct message_row *row = message_row(message->type);
    if (row->has_call)
        buffer_printf(text, " call=%" PRIx64, message->call);
    if (row->schema)
        schema_summarize(row->schema, body_of(message), text);
}
