/* Defaults and policy from pxrun.conf: see pxrun.conf(5). */
#ifndef OPTIONS_CONF_H
#define OPTIONS_CONF_H

#include "common/strings.h"
#include "launcher/options/choices.h"

/* Appends the choices of the site's file and then the user's, or of the one in PXRUN_CONF. */
bool conf_read(struct choices *choices, const struct strings *environment, struct error *error);

#endif
