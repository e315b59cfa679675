/* Where an agent listens, as the text "HOST[,HOST...] PORT". A node may be on several networks,
 * and cannot know which of them its peers can use, so it names all. The hosts are numeric. */
#ifndef TRANSPORT_ADDRESS_H
#define TRANSPORT_ADDRESS_H

#include "common/strings.h"

/* Appends this host's addresses: first the one with the route to `launcher`, unless that is a
 * loopback address, and then those of the other networks. Returns whether there is that first. */
bool address_list_own(const char *launcher, struct strings *hosts);

/* The caller frees these. The second is for a message, as in "10.0.0.2 or 10.1.0.2, port 7700". */
char *address_format(const struct strings *hosts, unsigned port);
char *address_describe(const char *address);
/* Appends the hosts, and returns the port, which points into `address`. */
const char *address_parse(const char *address, struct strings *hosts);

#endif
