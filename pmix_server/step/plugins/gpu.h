/* What the GPU plugin does for other plugins. */
#ifndef STEP_PLUGINS_GPU_H
#define STEP_PLUGINS_GPU_H

#include "pmix_server/step/server.h"

/* For a program that runs once for the node: shows it all of the step's GPUs there. */
void gpu_show_all_of_step(const struct server *server, struct variables *environment);

#endif
