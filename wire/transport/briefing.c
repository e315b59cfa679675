#include "wire/transport/briefing.h"

#include "common/memory.h"
#include "common/number.h"
#include "wire/proto/message.h"

#include <sodium.h>
#include <stdio.h>
#include <string.h>

/* The first two keep their places in every version. */
enum briefing_word { PROTOCOL, RELEASE, KEY, FIRST_PORT, LAST_PORT, TIMEOUT, NAME };

char *briefing_format(const struct briefing *briefing)
{
    char key[2 * sizeof briefing->job_key.bytes + 1];
    sodium_bin2hex(key, sizeof key, briefing->job_key.bytes, sizeof briefing->job_key.bytes);
    return xasprintf("%d %s %s %u %u %u %s\n", PROTOCOL_VERSION, PACKAGE_VERSION, key,
                     briefing->first_port, briefing->last_port, briefing->timeout, briefing->name);
}

static bool parse_fields(const struct strings *fields, struct briefing *briefing)
{
    uint64_t first_port, last_port, timeout;
    size_t length;
    if (fields->count < NAME || !number_parse(fields->items[FIRST_PORT], UINT16_MAX, &first_port) ||
        !number_parse(fields->items[LAST_PORT], UINT16_MAX, &last_port) ||
        !number_parse(fields->items[TIMEOUT], UINT32_MAX, &timeout) ||
        sodium_hex2bin(briefing->job_key.bytes, sizeof briefing->job_key.bytes, fields->items[KEY],
                       strlen(fields->items[KEY]), NULL, &length, NULL) != 0)
        return false;
    briefing->first_port = (unsigned)first_port;
    briefing->last_port = (unsigned)last_port;
    briefing->timeout = (unsigned)timeout;
    snprintf(briefing->name, sizeof briefing->name, "%s",
             fields->count > NAME ? fields->items[NAME] : "");
    return length == sizeof briefing->job_key.bytes;
}

bool briefing_parse(const char *line, struct briefing *briefing, struct error *error)
{
    struct strings fields = {0};
    strings_split(&fields, line, " \n");
    uint64_t version;
    bool parsed = fields.count > RELEASE && number_parse(fields.items[PROTOCOL], 1000, &version);
    if (parsed && version != PROTOCOL_VERSION)
        parsed = fail(error,
                      "this is pxrund " PACKAGE_VERSION " with protocol %d, started by pxrun %s "
                      "with protocol %s; install the same version on every node",
                      PROTOCOL_VERSION, fields.items[RELEASE], fields.items[PROTOCOL]);
    else if (!parsed || !parse_fields(&fields, briefing))
        parsed = fail(error, "no briefing on standard input; only pxrun starts pxrund");
    strings_free(&fields);
    return parsed;
}

char *callback_request_format(const struct callback_request *request)
{
    char sealed[2 * sizeof request->secret + 1];
    sodium_bin2hex(sealed, sizeof sealed, request->secret.bytes, sizeof request->secret);
    return xasprintf("%u %u %s %s\n", request->port, request->agent, sealed, request->address);
}

bool callback_request_parse(const char *line, struct callback_request *request)
{
    uint64_t port, agent;
    if (!number_scan(&line, UINT16_MAX, &port) || *line++ != ' ')
        return false;
    if (!number_scan(&line, MAX_NODES, &agent) || *line++ != ' ')
        return false;
    *request = (struct callback_request){.port = (unsigned)port, .agent = (uint32_t)agent};
    if (sodium_hex2bin(request->secret.bytes, sizeof request->secret, line, strlen(line), NULL,
                       NULL, &line) != 0 ||
        *line++ != ' ')
        return false;
    request->address = line;
    return true;
}
