/* pxrund: reads its briefing, says where it listens, and serves until the hub lets it go. */
#include "common/memory.h"
#include "common/process.h"
#include "pmix_server/agent/agent.h"
#include "pmix_server/cleanup.h"

#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool read_briefing(struct agent *agent, struct error *error)
{
    char line[1024] = "";
    const bool briefed =
        briefing_parse(fgets(line, sizeof line, stdin) ? line : "", &agent->briefing, error);
    const char *name = *agent->briefing.name ? agent->briefing.name : getenv("SLURMD_NODENAME");
    char own_name[MAX_HOST_NAME + 1] = "";
    gethostname(own_name, sizeof own_name - 1);
    agent->host.name = xstrdup(name ? name : own_name);
    return briefed;
}

static bool start(struct agent *agent, struct error *error)
{
    if (!read_briefing(agent, error))
        return false;
    if (sodium_init() < 0)
        return fail(error, "cannot start libsodium");
    return agent_start(agent, error);
}

int main(int argc, char *argv[])
{
    if (argc > 1 && strcmp(argv[1], SWEEP_OPTION) != 0) {
        const bool wants_version = strcmp(argv[1], "--version") == 0;
        puts(wants_version ? "pxrund " PACKAGE_VERSION
                           : "Only pxrun starts pxrund: see pxrund(8).");
        return wants_version ? 0 : STATUS_USAGE;
    }
    folders_sweep();
    if (argc > 1)
        return 0;
    close_other_descriptors(-1);
    static struct agent agent;
    struct error error;
    if (!start(&agent, &error)) {
        printf(ANSWER_FAILED " %s %s\n", agent.host.name, error.text);
        return STATUS_FAILED;
    }
    const int status = agent_serve(&agent);
    folders_sweep(); /* the agent before this one may have been killed only after this one came */
    return status;
}
