/* A PMIx client's first message. Once its credential is replaced, it must say the same. */
#include "pmix_server/step/plugins/pmix/handshake.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct handshake given, again;
    if (handshake_parse((struct bytes){(const char *)data, size}, &given) != HANDSHAKE_PARSED)
        return 0;
    struct buffer message = {0};
    handshake_format(&message, &given);
    if (handshake_parse(bytes_of(&message), &again) != HANDSHAKE_PARSED ||
        again.rank != given.rank || strcmp(again.nspace, given.nspace) != 0 ||
        strcmp(again.version, given.version) != 0)
        abort();
    buffer_free(&message);
    return 0;
}
