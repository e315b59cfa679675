/* A debugger that launches sets MPIR_being_debugged before main. The tasks then stop before their
 * first instruction, the table is filled, and they go on when MPIR_Breakpoint returns.
 *
 * One that attaches expects to find the table full. So it is filled for every step, but only
 * after a moment, which short steps never reach. */
#include "launcher/client/mpir.h"

#include "common/memory.h"
#include "common/strings.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>

static const double DELAY_WITHOUT_DEBUGGER = 0.25;
enum { MPIR_NULL, MPIR_DEBUG_SPAWNED };
enum { REQUEST_ID = 1 };

/* The specification fixes these names and types. mpir.symbols exports them, so they outlast strip.
 */
// NOLINTBEGIN(readability-identifier-naming)
typedef struct {
    char *host_name;
    char *executable_name;
    int pid;
} MPIR_PROCDESC;

MPIR_PROCDESC *MPIR_proctable;
int MPIR_proctable_size;
volatile int MPIR_being_debugged;
volatile int MPIR_debug_state = MPIR_NULL;
/* For these three, it counts only that they exist. */
int MPIR_i_am_starter, MPIR_acquired_pre_main, MPIR_partial_attach_ok;
/* Tools start their own daemons in this job. */
char *totalview_jobid;

void MPIR_Breakpoint(void);
__attribute__((noinline)) void MPIR_Breakpoint(void)
{
    __asm__ volatile("" ::: "memory"); /* or a compiler may drop the call */
}
// NOLINTEND(readability-identifier-naming)

static struct {
    struct ev_loop *loop;
    struct hub_connection *connection;
    uint64_t step;
    bool holds_tasks;
    ev_timer delay;
    size_t size, capacity; /* of the table, which the debugger sees only when it is whole */
    struct strings texts;  /* to which its entries point */
} mpir;

bool mpir_is_debugged(void)
{
    return MPIR_being_debugged != 0;
}

static MPIR_PROCDESC *entry_of(size_t rank)
{
    if (rank >= mpir.capacity) {
        const size_t capacity = 2 * rank + 1;
        MPIR_proctable = xreallocarray(MPIR_proctable, capacity, sizeof *MPIR_proctable);
        memset(MPIR_proctable + mpir.capacity, 0,
               (capacity - mpir.capacity) * sizeof *MPIR_proctable);
        mpir.capacity = capacity;
    }
    mpir.size = MAX(mpir.size, rank + 1);
    return &MPIR_proctable[rank];
}

static char *keep_text(const char *text)
{
    strings_add(&mpir.texts, text);
    return mpir.texts.items[mpir.texts.count - 1];
}

static void take_node(const struct node_inspection *node)
{
    char *host = NULL, *executable = NULL;
    for (size_t i = 0; i < node->rank_count; i++) {
        const struct rank_report *report = &node->ranks[i];
        if (!host)
            host = keep_text(node->node);
        if (!executable || !report->same_text)
            executable = keep_text(report->text);
        *entry_of(report->rank) = (MPIR_PROCDESC){host, executable, (int)report->pid};
    }
}

static void publish_table(void)
{
    MPIR_proctable_size = (int)mpir.size;
    MPIR_debug_state = MPIR_DEBUG_SPAWNED;
    if (MPIR_being_debugged)
        MPIR_Breakpoint();
}

static void on_answer(void *owner, uint32_t id, const struct message *message)
{
    (void)owner, (void)id;
    if (message->type == TELL_INSPECTED)
        take_node(&message->inspected);
    if (message->type != TELL_FINISHED)
        return;
    if (message->result.status == 0)
        publish_table();
    if (mpir.holds_tasks)
        hub_connection_send(mpir.connection,
                            &(struct message){CLIENT_SIGNAL, .client_signal.number = SIGCONT});
}

static void on_dropped(void *owner)
{
    (void)owner;
}

static void ask_for_pids(struct ev_loop *loop, ev_timer *timer, int events)
{
    (void)loop, (void)timer, (void)events;
    static const struct command_handlers handlers = {on_answer, on_dropped};
    hub_connection_carry_commands(mpir.connection, &handlers);
    const struct inspection request = {.step = {mpir.step, ""}, .kind = INSPECT_PIDS};
    hub_connection_send_for(mpir.connection, REQUEST_ID,
                            &(struct message){CLIENT_INSPECT, .inspection = request});
}

static void forget_earlier_try(void)
{
    MPIR_proctable_size = 0;
    MPIR_debug_state = MPIR_NULL;
    free(MPIR_proctable);
    MPIR_proctable = NULL;
    mpir.size = mpir.capacity = 0;
    strings_free(&mpir.texts);
    free(totalview_jobid);
}

void mpir_start(struct ev_loop *loop, struct hub_connection *connection, const char *job_id,
                uint64_t step)
{
    mpir.loop = loop;
    mpir.connection = connection;
    mpir.step = step;
    mpir.holds_tasks = mpir_is_debugged();
    forget_earlier_try();
    totalview_jobid = job_id ? xstrdup(job_id) : NULL;
    ev_timer_init(&mpir.delay, ask_for_pids, mpir.holds_tasks ? 0 : DELAY_WITHOUT_DEBUGGER, 0);
    ev_timer_start(loop, &mpir.delay);
}

void mpir_stop(void)
{
    if (mpir.loop)
        ev_timer_stop(mpir.loop, &mpir.delay);
}
