#include "wire/proto/client_messages.h"

#include <signal.h>

static const struct field hello_fields[] = {
    {FIELD(hello, protocol)},
    {FIELD(hello, release)},
};
const struct schema hello_schema = {SCHEMA(hello)};

static const struct field step_selector_fields[] = {
    {FIELD(step_selector, number)},
    {FIELD(step_selector, name)},
};
const struct schema step_selector_schema = {SCHEMA(step_selector)};

static const struct field cancellation_fields[] = {
    {STRUCT(cancellation, step, step_selector_schema)},
    {FIELD(cancellation, signal), .bound = NSIG},
};
const struct schema cancellation_schema = {SCHEMA(cancellation)};

static const struct field client_signal_fields[] = {
    {FIELD(client_signal, number), .bound = NSIG},
    {FIELD(client_signal, ends_step)},
    {FIELD(client_signal, from_slurm)},
    {FIELD(client_signal, for_lost_reader)},
};
const struct schema client_signal_schema = {SCHEMA(client_signal)};

static const struct field byte_count_fields[] = {
    {FIELD(byte_count, bytes)},
};
const struct schema byte_count_schema = {SCHEMA(byte_count)};

static const struct field input_chunk_fields[] = {
    {FIELD(input_chunk, data)},
};
const struct schema input_chunk_schema = {SCHEMA(input_chunk)};

static const struct field output_chunk_fields[] = {
    {FIELD(output_chunk, stream), .bound = STREAM_COUNT},
    {FIELD(output_chunk, data)},
};
const struct schema output_chunk_schema = {SCHEMA(output_chunk)};

static const struct field terminal_size_fields[] = {
    {FIELD(terminal_size, rows)},
    {FIELD(terminal_size, columns)},
};
const struct schema terminal_size_schema = {SCHEMA(terminal_size)};

static const struct field note_fields[] = {
    {FIELD(note, kind), .bound = NOTE_KIND_COUNT},
    {FIELD(note, text)},
};
const struct schema note_schema = {SCHEMA(note)};

static const struct field text_message_fields[] = {
    {FIELD(text_message, text)},
};
const struct schema text_message_schema = {SCHEMA(text_message)};

static const struct field placed_step_fields[] = {
    {FIELD(placed_step, number)},
    {FIELD(placed_step, node_list)},
    {STRUCT(placed_step, map, taskmap_schema)},
    {FIELD(placed_step, append)},
    {FIELD(placed_step, prolog)},
    {FIELD(placed_step, epilog)},
    {FIELD(placed_step, broadcast)},
};
const struct schema placed_step_schema = {SCHEMA(placed_step)};

static const struct field started_step_fields[] = {
    {FIELD(started_step, number)},
    {FIELD(started_step, kill_wait)},
    {FIELD(started_step, node_timeout)},
};
const struct schema started_step_schema = {SCHEMA(started_step)};

static const struct field command_result_fields[] = {
    {FIELD(command_result, status)},
    {FIELD(command_result, gave_up_waiting)},
};
const struct schema command_result_schema = {SCHEMA(command_result)};

static const struct field tunnelled_frame_fields[] = {
    {FIELD(tunnelled_frame, type)},
    {FIELD(tunnelled_frame, id)},
    {FIELD(tunnelled_frame, payload)},
};
const struct schema tunnelled_frame_schema = {SCHEMA(tunnelled_frame)};

static const struct field whole_frames_fields[] = {
    {FIELD(whole_frames, stream)},
};
const struct schema whole_frames_schema = {SCHEMA(whole_frames)};
