#include "pmix_server/step/plugins/pmix/handshake.h"

#include <arpa/inet.h>
#include <string.h>
#include <unistd.h>

enum { MAX_LENGTH = 128 << 10, ORDINARY_CLIENT = 0 };

struct ptl_header {
    int32_t peer_index;
    uint32_t tag, length, padding;
};

/* Each of these takes something off the front, and fails if that is not there. */
static const char *take(struct bytes *rest, size_t length)
{
    if (length > rest->length)
        return NULL;
    const char *start = rest->data;
    *rest = (struct bytes){start + length, rest->length - length};
    return start;
}

static const char *take_text(struct bytes *rest)
{
    return take(rest, strnlen(rest->data, rest->length) + 1);
}

static bool take_number(struct bytes *rest, uint32_t *number)
{
    const char *start = take(rest, sizeof *number);
    if (!start)
        return false;
    memcpy(number, start, sizeof *number);
    *number = ntohl(*number);
    return true;
}

enum handshake_parse handshake_parse(struct bytes message, struct handshake *handshake)
{
    struct ptl_header header;
    if (message.length < sizeof header)
        return HANDSHAKE_INCOMPLETE;
    memcpy(&header, take(&message, sizeof header), sizeof header);
    /* A client sends nothing more until it is answered. */
    if (header.length > MAX_LENGTH || message.length > header.length)
        return HANDSHAKE_FOREIGN;
    if (message.length < header.length)
        return HANDSHAKE_INCOMPLETE;

    uint32_t credential_length;
    if (!take_text(&message) || !take_number(&message, &credential_length) ||
        !take(&message, credential_length))
        return HANDSHAKE_FOREIGN;
    handshake->rest = message;
    const char *kind = take(&message, 1);
    if (!kind || *kind != ORDINARY_CLIENT)
        return HANDSHAKE_FOREIGN;
    handshake->nspace = take_text(&message);
    if (!handshake->nspace || !take_number(&message, &handshake->rank))
        return HANDSHAKE_FOREIGN;
    handshake->version = take_text(&message);
    if (!handshake->version || !take_text(&message) || !take(&message, 1))
        return HANDSHAKE_FOREIGN;
    handshake->store = take_text(&message);
    return handshake->store ? HANDSHAKE_PARSED : HANDSHAKE_FOREIGN;
}

void handshake_format(struct buffer *message, const struct handshake *handshake)
{
    static const char module[] = "native";
    const struct {
        uint32_t length;
        uid_t user;
        gid_t group;
    } credential = {htonl(sizeof(uid_t) + sizeof(gid_t)), geteuid(), getegid()};
    const struct ptl_header header = {
        .peer_index = -1,
        .tag = UINT32_MAX,
        .length = (uint32_t)(sizeof module + sizeof credential + handshake->rest.length),
    };
    buffer_append(message, &header, sizeof header);
    buffer_append(message, module, sizeof module);
    buffer_append(message, &credential, sizeof credential);
    buffer_append(message, handshake->rest.data, handshake->rest.length);
}
