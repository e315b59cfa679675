/* The bodies of what a client and the hub say to each other. The largest have headers of their
 * own: job_messages.h and submission_messages.h. */
#ifndef PROTO_CLIENT_MESSAGES_H
#define PROTO_CLIENT_MESSAGES_H

#include "wire/proto/taskmap.h"

struct hello {
    uint32_t protocol;
    const char *release;
};

/* A step as a user names it: by its number, or else by its -J name. */
struct step_selector {
    uint64_t number;  /* 0 for none */
    const char *name; /* for when no step has the number; may be "" */
};

struct cancellation {
    struct step_selector step;
    int signal; /* 0 ends the step; any other is only passed on */
};

/* The client got a signal. */
struct client_signal {
    int number;
    bool ends_step;
    bool from_slurm;      /* slurmstepd sent it, so the tasks are likely to get their own */
    bool for_lost_reader; /* not meant for tasks that are being ended already */
};

struct byte_count {
    uint32_t bytes;
};

enum { MAX_INPUT_CHUNK = 256 << 10 };

struct input_chunk {
    struct bytes data; /* none at the end of input */
};

enum stream { STREAM_OUTPUT, STREAM_ERROR, STREAM_COUNT };

/* A client confirms its output in pieces of this size. */
enum { WRITTEN_BATCH = 256 << 10 };

struct output_chunk {
    enum stream stream;
    struct bytes data;
};

struct terminal_size {
    uint32_t rows, columns;
};

/* The numbers are the same in every version. */
enum note_kind {
    NOTE_ERROR, /* and whatever else --quiet must not hide */
    NOTE_REMARK,
    NOTE_WAITING,
    NOTE_EXPLANATION,
    NOTE_STAGE,
    NOTE_KIND_COUNT
};

struct note {
    enum note_kind kind;
    const char *text;
};

struct text_message {
    const char *text;
};

/* What the client needs in order to open files and run scripts before the launch. The site's
 * defaults are filled in. */
struct placed_step {
    uint64_t number;
    const char *node_list;
    struct taskmap map;
    bool append;
    const char *prolog, *epilog; /* "" for none */
    struct strings broadcast;    /* for --bcast: the command that copies the caller's file */
};

/* The site's defaults are filled in here too. */
struct started_step {
    uint64_t number;
    uint32_t kill_wait, node_timeout;
};

struct command_result {
    uint32_t status;
    bool gave_up_waiting; /* as --immediate asked */
};

/* A frame from a client that reaches the hub through an agent. */
struct tunnelled_frame {
    uint32_t type, id;
    struct bytes payload;
};

/* The hub's frames for such a client, one after another. */
struct whole_frames {
    struct bytes stream;
};

extern const struct schema hello_schema, step_selector_schema, cancellation_schema,
    client_signal_schema, byte_count_schema, input_chunk_schema, output_chunk_schema,
    terminal_size_schema, note_schema, text_message_schema, placed_step_schema, started_step_schema,
    command_result_schema, tunnelled_frame_schema, whole_frames_schema;

#endif
