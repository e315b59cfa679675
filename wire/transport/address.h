/* Where an agent listens, as the text "HOST[,HOST...] PORT KEY". A node may be on several networks,
 * and cannot know which of them its peers can use, so it names all. The hosts are numeric.
 * The key is the agent's public one, in hex; the hub's address has none. */
#ifndef TRANSPORT_ADDRESS_H
#define TRANSPORT_ADDRESS_H

#include "common/strings.h"
#include "wire/transport/cipher.h"

/* Appends this host's addresses: first the one with the route to `launcher`, unless that is a
 * loopback address, and then those of the other networks. Returns whether there is that first. */
bool address_list_own(const char *launcher, struct strings *hosts);

/* The caller frees these. The second is for a message, as in "10.0.0.2 or 10.1.0.2, port 7700". */
char *address_format(const struct strings *hosts, unsigned port, const struct public_key *key);
char *address_describe(const char *address);
/* Appends the hosts, and returns the port, which the caller frees. */
char *address_parse(const char *address, struct strings *hosts);

#endif
