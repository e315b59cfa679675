/* A step in the hub, from its submission until its last node is done. */
#ifndef HUB_STEP_H
#define HUB_STEP_H

#include "launcher/hub/client.h"
#include "pmix_server/proto/step_info.h"

enum { STEP_NUMBERS_PER_HUB = 1000000 };

enum step_state { STEP_IS_WAITING, STEP_IS_PLACED, STEP_IS_RUNNING };

/* A step on one node. */
struct member {
    LIST_ENTRY(member) on_node; /* the ledger's, until it is done */
    struct step *step;
    uint32_t agent;
    const struct layout *layout;
    bool vacated, done, joined_mpi;
    bool waits_for_inner; /* scratch for the queue */
    uint32_t owed_credit;
    bool owes_input_receipt;
    struct buffer introduced; /* the ids of the other steps that it knows */
};

struct step {
    TAILQ_ENTRY(step) entry; /* in the hub's waiting or running steps */
    LIST_ENTRY(step) of_client;
    struct hub *hub;
    struct client *client;
    uint32_t id;
    enum step_state state;
    double since;
    struct submission submission;

    struct step *outer; /* whose task started it, by pxrun or by spawning */
    bool spawned, spawn_failed;
    struct spawn_call *spawn_call; /* until the spawning rank has its answer */

    struct {
        bool untried;
        uint64_t shape; /* equal for steps that ask for the same */
        unsigned times_passed;
        char *reason;
    } waiting;

    struct plan *plan;
    struct step_facts facts;
    struct member *members; /* as the plan's nodes */
    uint32_t *agents;       /* theirs, in ascending order */
    size_t members_left, members_started;

    hwloc_bitmap_t ended_ranks;
    size_t tasks_left;
    bool joined_mpi;
    struct task_end deserter; /* a task that ended without finalizing, if has_deserter */
    bool has_deserter;

    size_t input_receipts_owed;
    bool input_in_flight; /* a chunk has been sent, and the next not yet asked for */
    bool input_wanted;
};

/* Takes over the submission. The step waits until the queue places it. */
struct step *step_create(struct client *client, struct step *outer, struct submission *submission);
uint64_t step_number(const struct step *step);
const char *step_node_of(const struct step *step, uint32_t rank);

/* Claims what the plan needs, which the step now owns, and launches unless the client must
 * confirm first. */
void step_place(struct step *step, struct plan *plan);
void step_launch(struct step *step);

void step_send(struct step *step, enum message type, struct bytes payload);
/* Does nothing unless the step runs. `fatal` makes the tasks' deaths pxrun's doing. */
void step_signal(struct step *step, int number, bool fatal);
/* Ends a step that has no tasks, or none any more. Its client may be freed too. */
void step_finish(struct step *step);

void member_send(struct member *member, enum message type, struct bytes payload);
/* Its node or its step server is gone, which fails the step. */
void member_lose(struct member *member, const struct error *cause);
/* Tells a step server about another step, once. */
void member_introduce(struct member *member, const struct step *other);

/* Answers a call of one step server, or of several that gave it the same number. */
void steps_reply(struct hub *hub, uint32_t step, const uint32_t agents[], size_t count,
                 uint64_t call, enum reply reply, struct bytes answer);

/* Both may return NULL. The first looks only at steps that have been placed. */
struct step *steps_find(const struct hub *hub, uint32_t id);
struct step *steps_find_number(const struct hub *hub, uint64_t number);
/* Whether this hub is near the end of its range of step numbers. */
bool steps_are_used_up(const struct hub *hub);

/* dispatch.c: takes what a step server sends. */
void steps_receive(struct hub *hub, const struct frame *frame);
void member_finish(struct member *member);

#endif
