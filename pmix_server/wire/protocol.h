/* The messages between client, hub, agents and step servers. Each comment lists a payload. */
#ifndef WIRE_PROTOCOL_H
#define WIRE_PROTOCOL_H

#include "pmix_server/wire/pack.h"

/* Raised by any change to a message. Peers with another number are refused. */
enum { PROTOCOL_VERSION = 1 };

enum message {
    /* From a client to the hub. An agent passes these on for the tasks that call pxrun. */
    CLIENT_HELLO,      /* protocol version, release, hub settings; keeps its number forever */
    CLIENT_RUN,        /* a submission */
    CLIENT_PROCEED,    /* answers TELL_PLACED */
    CLIENT_DESCRIBE,   /* asks for the allocation */
    CLIENT_LIST,       /* asks for the steps */
    CLIENT_CANCEL,     /* step number */
    CLIENT_STOP,       /* ends the hub */
    CLIENT_SIGNAL,     /* signal, whether it ends the step */
    CLIENT_ASK_STATES, /* Ctrl-C */
    CLIENT_INPUT,      /* bytes; none at the end of input */
    CLIENT_WRITTEN,    /* count of output bytes that have left the client */
    CLIENT_RESIZE,     /* rows, columns */
    CLIENT_GONE,       /* the agent says this for it */

    /* From the hub to a client. Those that refuse another version keep their numbers too. */
    TELL_WELCOME = 32,
    TELL_NOTE,     /* enum note_kind, text */
    TELL_FINISHED, /* exit status, whether --immediate gave up */
    TELL_RETRY,    /* this hub is leaving: start another */
    TELL_PLACED,   /* step number, tasks, nodes, their list; if the client must prepare */
    TELL_STARTED,
    TELL_OUTPUT, /* as NODE_OUTPUT */
    TELL_WANT_INPUT,
    TELL_JSON, /* the text that answers CLIENT_DESCRIBE or CLIENT_LIST */

    /* Down the tree, to agents. */
    AGENT_ADOPT = 64, /* tree settings, the addresses of the agents below */
    AGENT_RETIRE,     /* leave as soon as no step runs */
    AGENT_LAUNCH,     /* a launch, step facts: starts a step server */

    /* Down the tree, to a step server. */
    STEP_LAYOUT = 96, /* an agent, its node number in the step, a layout */
    STEP_MASTER,      /* as NODE_MASTER */
    STEP_SIGNAL,      /* signal, whether the tasks' deaths are now pxrun's doing */
    STEP_SIGNALLED,   /* signal; from the agent, which got it from Slurm */
    STEP_INPUT,       /* as CLIENT_INPUT */
    STEP_CREDIT,      /* count of further output bytes that may be sent */
    STEP_RESIZE,      /* as CLIENT_RESIZE */
    STEP_INTRODUCE,   /* the facts of another step */
    STEP_FETCH,       /* asking step, its agent, its call, rank */
    STEP_REPLY,       /* call, enum reply, bytes */
    STEP_RELEASE,     /* no node will ask for this one's PMIx data any more */

    /* Up the tree, from agents. */
    AGENT_REPORT = 128, /* machine as JSON, CPUs and GPUs held, MiB, its Slurm step */
    AGENT_LOST,         /* enum loss, for the agent and all below it */
    AGENT_LEAVING,      /* to its parent only */

    /* Up the tree, about a step on a node. */
    NODE_MASTER = 160, /* address and port for --torch */
    NODE_STARTED,      /* its tasks exist; sent only where someone waits for that */
    NODE_OUTPUT,       /* enum stream, bytes */
    NODE_INPUT_STORED,
    NODE_WANT_INPUT,
    NODE_NOTE,    /* text */
    NODE_JOINED,  /* a task has initialised PMIx or PMI */
    NODE_ENDS,    /* task ends */
    NODE_ABORT,   /* rank, exit status, whether the caller waits to be killed, message */
    NODE_FAULT,   /* text: the step cannot go on */
    NODE_DONE,    /* no process or file is left */
    NODE_LOST,    /* text; from the agent, in place of NODE_DONE */
    NODE_VACATED, /* no process is left, but output waits for credit */
    NODE_KILLING, /* to the agent only: a receipt for SIGKILL */
    NODE_FETCHED, /* asking step, its agent, the payload of a STEP_REPLY */

    /* Likewise, but a call number comes first, and STEP_REPLY answers. */
    CALL_COLLECTIVE = 192, /* timeout, participants, bytes -> a fresh number, everyone's bytes */
    CALL_FETCH,            /* step, rank -> that rank's PMIx data */
    CALL_PUBLISH,          /* rank, name flags, keys and values */
    CALL_LOOKUP,           /* how many to wait for, timeout, keys -> keys, owners and values */
    CALL_UNPUBLISH,        /* rank, keys */
    CALL_SPAWN,            /* rank, programs -> the new step */
};

enum stream { STREAM_OUTPUT, STREAM_ERROR, STREAM_COUNT };
enum note_kind {
    NOTE_ERROR,
    NOTE_REMARK,
    NOTE_WAITING,
    NOTE_EXPLANATION,
    NOTE_STAGE,
    NOTE_KIND_COUNT
};
enum loss { LOSS_DIED, LOSS_SILENT, LOSS_LEFT, LOSS_COUNT };

enum reply {
    REPLY_OK,
    REPLY_FAILED,
    REPLY_NOT_FOUND,
    REPLY_DUPLICATE,
    REPLY_TIMED_OUT,
    REPLY_UNREACHABLE,
    REPLY_NO_ROOM,
    REPLY_COUNT,
};

enum name_flag {
    NAME_READ_ONCE = 1,
    NAME_OUTLIVES_STEP = 2,
    NAME_PRIVATE_TO_STEP = 4,
};

/* A participant's rank count that stands for the whole step. */
#define ALL_RANKS UINT32_MAX

enum {
    MAX_PAYLOAD = 1 << 30,
    MAX_INPUT_CHUNK = 256 << 10,
    WRITTEN_BATCH = 256 << 10, /* a client confirms its output in pieces of this size */
};

struct frame {
    enum message type;
    uint32_t step;        /* or, between a client and the hub, the connection at its agent */
    uint32_t first, last; /* the agents that it is for, or from */
    struct bytes payload;
};

static inline bool is_from_client(enum message type)
{
    return type < TELL_WELCOME;
}

static inline bool is_for_client(enum message type)
{
    return type >= TELL_WELCOME && type < AGENT_ADOPT;
}

#endif
