/* Every message between client, hub, agents and step servers. docs/protocol.md follows a step
 * through them, and says how to add one. */
#ifndef PROTO_MESSAGE_H
#define PROTO_MESSAGE_H

#include "wire/proto/agent_messages.h"
#include "wire/proto/call_messages.h"
#include "wire/proto/client_messages.h"
#include "wire/proto/inspect_messages.h"
#include "wire/proto/job_messages.h"
#include "wire/proto/merged_messages.h"
#include "wire/proto/node_messages.h"
#include "wire/proto/record_messages.h"
#include "wire/proto/submission_messages.h"
#include "wire/proto/usage_messages.h"

/* Raised by any change to a message. A hub of another version obeys only CLIENT_STOP. */
enum { PROTOCOL_VERSION = 3 };

/* Each comment starts with the member of struct message that is the body. The six messages with
 * a number below 64 keep it, and their bodies, in every version. */
enum message_type {
    /* From a client to the hub. The frame's id is a command, numbered as the client likes. */
    CLIENT_HELLO = 0,  /* hello: the first on a connection */
    CLIENT_JOB,        /* job: the second */
    CLIENT_RUN,        /* submission: a new command */
    CLIENT_PROCEED,    /* answers TELL_PLACED */
    CLIENT_DESCRIBE,   /* asks for the allocation */
    CLIENT_LIST,       /* asks for the steps */
    CLIENT_STOP = 6,   /* ends the hub */
    CLIENT_CANCEL,     /* cancellation */
    CLIENT_SIGNAL,     /* client_signal */
    CLIENT_ASK_STATES, /* Ctrl-C */
    CLIENT_INPUT,      /* input */
    CLIENT_WRITTEN,    /* count: of output that has left the client */
    CLIENT_RESIZE,     /* size */
    CLIENT_INSPECT,    /* inspection */
    CLIENT_PROGRESS,   /* list: which --steps shows for all the lines of a list */
    CLIENT_RECEIVED,   /* count: of the output of all its lines, that has reached a list's client */
    CLIENT_AMEND,      /* amendment */
    CLIENT_WITHDRAW,   /* ends the command only if its step has not been launched */
    CLIENT_PING,       /* asks whether the hub is awake */

    /* From the hub to a client, with the id of what they answer. */
    TELL_WELCOME = 32,
    TELL_NOTE = 33,     /* note */
    TELL_FINISHED = 34, /* result: the last about a command */
    TELL_RETRY = 35,    /* the hub is leaving: ask the next one for all that has not finished */
    TELL_PLACED,        /* placed: only if the client has things to do before the launch */
    TELL_STARTED,       /* started */
    TELL_OUTPUT,        /* output */
    TELL_WANT_INPUT,
    TELL_JSON, /* text: answers CLIENT_DESCRIBE or CLIENT_LIST */
    TELL_PONG,
    TELL_RECORD,       /* record: after TELL_STARTED, and before TELL_FINISHED */
    TELL_INSPECTED,    /* inspected: one for each node */
    TELL_REFUSED,      /* in place of the reason, if the policy wants that */
    TELL_CANCELLED,    /* client_signal: pxrun --cancel has named this client's list */
    TELL_WARNED,       /* client_signal: Slurm has sent it to a line of this client's list */
    TELL_TRYING_AGAIN, /* in place of TELL_FINISHED: the command goes on with a new step */

    /* Between an agent and its parent, or the hub. */
    AGENT_ADOPT = 64, /* adoption */
    AGENT_LEAVING,    /* loss: how */
    AGENT_REPORT,     /* report */
    AGENT_LOST,       /* loss: of the frame's agents; from the parent of the first */
    AGENT_SUSPENDED,  /* Slurm is suspending the job */
    AGENT_RESUMED,
    AGENT_EXIT_WITH,  /* result: the worst so far, which Slurm then takes for the step's */
    AGENT_WARNED,     /* it got another signal that warns of the job's end */
    AGENT_TERMINATED, /* it got SIGTERM: the job may be ending, so go as soon as no step runs */
    AGENT_OUTAGE,     /* outage: of the frame's agents; from the parent of the first */
    AGENT_ABANDON,    /* the hub has given these agents up, and all that runs on them */
    AGENT_BACK,       /* answers that, once the network lets it */
    AGENT_REPORTS,    /* reports: AGENT_REPORT from a whole subtree */
    AGENT_PROGRESS,   /* progress: a subtree's messages about the step that the frame's id names */
    AGENT_RING, /* ring: in place of STEP_REPLY, for much data; the id is the run's last agent */

    /* Between the two ends of one TCP link. */
    LINK_ACCEPTED, /* the listener's first */
    LINK_CALLBACK, /* the first from an agent that the hub could not dial */
    LINK_PING,
    LINK_PONG,
    RING_REQUEST, /* ring_request: the first on a link for a collective's data */
    RING_CHUNK,   /* ring_chunk */

    /* For clients on a node. The frame's id is their connection to the agent. */
    TUNNEL_UP = 88, /* tunnelled */
    TUNNEL_DOWN,    /* frames */
    TUNNEL_CLOSED,

    /* From the hub to step servers. From here on, the frame's id is a step. */
    STEP_LAUNCH = 96, /* launch: the agent starts a step server for it */
    STEP_LAYOUT,      /* layout */
    STEP_SHARED,      /* shared: from NODE_SHARE */
    STEP_SIGNAL,      /* signal */
    STEP_SIGNALLED,   /* signal: from the agent, which got it from Slurm */
    STEP_ORPHANED,    /* from the agent: the way to the hub is lost for good */
    STEP_INPUT,       /* input */
    STEP_CREDIT,      /* count: of further output that may be sent */
    STEP_RESIZE,      /* size */
    STEP_INTRODUCE,   /* info: of another step */
    STEP_FETCH,       /* fetch: a call of the hub's */
    STEP_RANKS_GONE,  /* gone: of this step or a relative */
    STEP_REPLY,       /* reply */
    STEP_RELEASE,     /* no node will ask for this one's PMIx data any more */
    STEP_INSPECT,     /* inspection */
    STEP_ASK_BLOCKED, /* answered by NODE_BLOCKED */
    STEP_UNCALLED,    /* the tasks of Slurm's step have ended there, so no more will call */
    STEP_CHECKED,     /* --node-check has succeeded on all nodes */
    STEP_RENEW,       /* the step's lease */

    /* From a step server to the hub. */
    NODE_SHARE = 128,  /* shared */
    NODE_STARTED,      /* its tasks exist; sent only where someone waits for that */
    NODE_OUTPUT,       /* output */
    NODE_OUTPUT_LOST,  /* text: the step fails, but runs on */
    NODE_INPUT_STORED, /* the receipt for STEP_INPUT */
    NODE_WANT_INPUT,
    NODE_NOTE,        /* text */
    NODE_JOINED,      /* a task has initialised PMIx or PMI */
    NODE_ENDS,        /* ends */
    NODE_ABORT,       /* abort */
    NODE_RANK_LOST,   /* rank: its MPI process is gone without finalizing, but its task is not */
    NODE_RANK_ABSENT, /* rank: its task has ended, and others have begun a further MPI program */
    NODE_FAULT,       /* text: the step cannot go on */
    NODE_WARNED,      /* signal: from Slurm, before the end of any task that got it */
    NODE_JOB_ENDING,  /* Slurm has told the tasks to end, and will kill them after KillWait */
    NODE_VACATED,     /* no process is left, but output waits for credit */
    NODE_DONE,        /* no process or file is left */
    NODE_LOST,        /* text: from the agent, in place of NODE_DONE */
    NODE_KILLING,     /* to the agent only: a receipt for SIGKILL */
    NODE_IDLE,        /* to the agent only: it has forgotten its step, and can take another */
    NODE_USAGE,       /* usage: now and then, and before NODE_DONE */
    NODE_FETCHED,     /* fetched: answers STEP_FETCH */
    NODE_ANNOUNCE,    /* announcement */
    NODE_INSPECTED,   /* inspected: answers STEP_INSPECT */
    NODE_LISTENING,   /* text: where it waits for the tasks of a step of Slurm's to call */
    NODE_CALLED,      /* all of them have */
    NODE_BLOCKED,     /* blocked */
    NODE_CHECKED,     /* text: why --node-check has failed, or "" */
    NODE_READS_FIFO,  /* a task's input cannot be read again */
    NODE_QUIET,       /* its tasks have written nothing for --hang-timeout */
    NODE_BUSY,        /* they have again */
    NODE_ERROR_TAIL,  /* error_tail: of a task that has failed */

    /* Likewise, but STEP_REPLY answers. */
    CALL_COLLECTIVE = 160, /* collective: PMIx_Fence, a PMI barrier, a group or a connect */
    CALL_FETCH,            /* fetch: a direct modex, or another question for other nodes */
    CALL_PUBLISH,          /* publish */
    CALL_LOOKUP,           /* lookup */
    CALL_UNPUBLISH,        /* unpublish */
    CALL_SPAWN,            /* spawn */
    CALL_RELATIVES,

    /* What keeps the tree whole when an agent is lost; see transport/journal.c. */
    AGENT_RECEIVED = 192, /* the frame's id counts the frames that the agent has got */
    AGENT_REJOINED,       /* likewise: it has a new parent, and waits for AGENT_REPLAY */
    AGENT_REPLAY,         /* frames: those that it has missed */
    AGENT_RECEIPTS,       /* frames: the headers of those that the hub has got from it */
    AGENT_GAVE_UP,        /* it was cut off for the node timeout, and has ended its steps */
    AGENT_NEIGHBOUR,      /* text: the new address of the agent with the next number */
    LINK_CUT_OFF,         /* to the children of an agent that gives up */
    LINK_DISMISS,         /* to the children of one that leaves because the hub has */

    /* Where a job has several hubs; see pmix_server/agent/node_locks.c. */
    AGENT_RIVALLED,    /* another hub has an agent on the node */
    AGENT_SHARE_NODE,  /* answers that, after the claims of the steps that run */
    AGENT_CLAIM,       /* claim: of the step that the frame's id names */
    AGENT_OTHERS_HOLD, /* claim: theirs. It answers that step's, or with the id 0 tells a change */

    MESSAGE_TYPE_LIMIT
};

enum message_route {
    NO_SUCH_MESSAGE,
    CLIENT_TO_HUB,
    HUB_TO_CLIENT,
    HUB_TO_AGENT,
    AGENT_TO_PARENT,
    AGENT_TO_HUB,
    AGENT_TO_AGENT,
    HUB_TO_STEP,
    STEP_TO_AGENT,
    STEP_TO_HUB,
    STEP_CALLS_HUB,
};

struct message {
    enum message_type type;
    uint64_t call; /* pairs a call with its answer */
    union {
        char body; /* where each of the others starts */

        struct hello hello;
        struct job job;
        struct submission submission;
        struct cancellation cancellation;
        struct client_signal client_signal;
        struct input_chunk input;
        struct output_chunk output;
        struct byte_count count;
        struct terminal_size size;
        struct note note;
        struct text_message text;
        struct placed_step placed;
        struct started_step started;
        struct command_result result;
        struct step_record record;
        struct record_amendment amendment;
        struct list_progress list;
        struct tunnelled_frame tunnelled;
        struct whole_frames frames;

        struct adoption adoption;
        struct node_report report;
        struct agent_loss loss;
        struct outage outage;
        struct node_claim claim;
        struct merged_reports reports;
        struct merged_progress progress;
        struct ring_order ring;
        struct ring_request ring_request;
        struct ring_chunk ring_chunk;

        struct step_launch launch;
        struct node_layout layout;
        struct step_info info;
        struct shared_value shared;
        struct signal_order signal;
        struct task_ends ends;
        struct step_usage usage;
        struct rank_number rank;
        struct rank_abort abort;
        struct blocked_state blocked;
        struct error_tail error_tail;
        struct inspection inspection;
        struct node_inspection inspected;

        struct collective_call collective;
        struct fetch_call fetch;
        struct fetched_data fetched;
        struct publish_call publish;
        struct lookup_call lookup;
        struct unpublish_call unpublish;
        struct spawn_call spawn;
        struct announcement announcement;
        struct ranks_gone gone;
        struct reply reply;
    };
};

struct message_row {
    const char *name;
    enum message_route route;
    const struct schema *schema; /* NULL if it has no body */
    bool has_call;
};

/* These three take any number. The row of an unknown one has the route NO_SUCH_MESSAGE. */
const struct message_row *message_row(enum message_type type);
const char *message_name(enum message_type type);
enum message_route message_route(enum message_type type);

void message_encode(const struct message *message, struct buffer *payload);
/* See frame_decode. */
bool message_decode(enum message_type type, struct bytes payload, struct message *message);
/* Frees a decoded message. To keep a part of it, copy that struct and zero it in the message. */
void message_free(struct message *message);
void message_summarize(const struct message *message, struct buffer *text);

#endif
