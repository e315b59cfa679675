/* pxrun-full: any command, or one of the processes that a command starts. */
#include "launcher/front/actions.h"
#include "launcher/hub/hub.h"
#include "launcher/slurm/new_job.h"
#include "launcher/slurm/relay.h"

#include <sodium.h>
#include <string.h>
#include <sys/prctl.h>

int main(int argc, char *argv[])
{
    if (sodium_init() < 0)
        return front_fail(
            &(struct error){.status = STATUS_FAILED, .text = "cannot start libsodium"});
    if (argc == 1 && strcmp(argv[0], HUB_PROGRAM_NAME) == 0)
        return hub_main();
    if (argc == 2 && strcmp(argv[1], NEW_JOB_HOLDER_WORD) == 0)
        return new_job_hold();
    if (argc > 1 && strcmp(argv[1], RELAY_WORD) == 0)
        return relay_serve(argv + 2);
    prctl(PR_SET_NAME, basename(argc > 0 ? argv[0] : PACKAGE)); /* as the user typed it */
    return front_main(argc, argv, act_on_anything);
}
