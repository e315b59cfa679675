/* Sends a command to the job that it is for, and there to the part of pxrun that does the work. */
#ifndef FRONT_ACTIONS_H
#define FRONT_ACTIONS_H

#include "launcher/front/front.h"

act_function act_on_anything;

#endif
