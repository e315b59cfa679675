/* With no job, where Slurm is configured: get one, run the command in it, and give it back. */
#ifndef FRONT_LOGIN_NODE_H
#define FRONT_LOGIN_NODE_H

#include "launcher/front/front.h"

int login_node_run(const struct options *options, work_function *work);

#endif
