/* How clients find a hub or an agent on their own host: by a Unix socket in the abstract
 * namespace, which leaves no file behind. Anyone may bind or call any name there, so both
 * ends check who the other is. */
#ifndef TRANSPORT_RENDEZVOUS_H
#define TRANSPORT_RENDEZVOUS_H

#include <stdbool.h>

/* Connects to this user's socket of exactly that name. Returns -1 if there is none. */
int rendezvous_call(const char *name);

/* Connects to this user's socket of that name with a suffix. That takes a list of all the
 * host's sockets, so it is the second thing to try. */
int rendezvous_search(const char *name);

/* Listens on exactly that name, or on that name with a random suffix. */
int rendezvous_listen(const char *name);
int rendezvous_listen_suffixed(const char *name);

/* Listens as the only one of this user's under `name`: on that name, or with a random suffix if
 * `suffixed`. Fails with EADDRINUSE if the name is taken or there is a rival. */
int rendezvous_listen_alone(const char *name, bool suffixed);

/* Listens on `name` or, if that is taken, with a suffix. The caller frees *chosen. */
int rendezvous_listen_anyhow(const char *name, char **chosen);

/* Returns -1 with errno EAGAIN where the caller was another user. */
int rendezvous_accept(int listener);

#endif
