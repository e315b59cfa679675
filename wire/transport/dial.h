/* Makes a link to a listener. Its hosts are tried in order, each a moment after the last, and again
 * when they fail. The first that proves to be the right listener wins. */
#ifndef TRANSPORT_DIAL_H
#define TRANSPORT_DIAL_H

#include "wire/transport/channel.h"

/* The owner now has the link, and must hand it over. It may destroy the dial. */
typedef void dial_callback(void *owner, struct channel *link);

struct dial;

/* Goes on until it succeeds or is destroyed. `peer` names the link in the log. */
struct dial *dial_start(struct ev_loop *loop, const char *address, const struct secret *secret,
                        const char *peer, dial_callback *linked, void *owner);
/* Accepts NULL. */
void dial_destroy(struct dial *dial);

/* Why no host takes the call, as an errno value; 0 if one's kernel has, and its agent is slow. */
int dial_obstacle(const struct dial *dial);
/* The end of a message that starts "cannot reach ... ". The caller frees it. */
char *dial_describe_failure(const char *address, int obstacle);

#endif
