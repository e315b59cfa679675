/* The first message of a PMIx client, in which it says who it is. Its start has been the same
 * since libpmix 2.1:
 *   a header of 16 bytes, with the length of the rest at byte 8, in the host's order;
 *   the name of a security module; a credential, after its length; the kind of peer, in a byte;
 *   and for an ordinary client its namespace, rank and version of libpmix, the name of its packing
 *   module, its kind of buffer in a byte, and the name of its store. */
#ifndef PMIX_HANDSHAKE_H
#define PMIX_HANDSHAKE_H

#include "common/buffer.h"

#include <stdint.h>

enum handshake_parse {
    HANDSHAKE_PARSED,
    HANDSHAKE_INCOMPLETE,
    HANDSHAKE_FOREIGN, /* a tool's, or no PMIx at all */
};

/* It points into the message. */
struct handshake {
    const char *nspace;
    uint32_t rank;
    const char *version;
    const char *store; /* its gds module */
    struct bytes rest; /* all that follows the credential */
};

enum handshake_parse handshake_parse(struct bytes message, struct handshake *handshake);
/* The same message with the credential of this process. */
void handshake_format(struct buffer *message, const struct handshake *handshake);

#endif
