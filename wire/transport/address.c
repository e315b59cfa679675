#include "wire/transport/address.h"

#include "common/buffer.h"
#include "common/memory.h"
#include "common/process.h"

#include <ifaddrs.h>
#include <net/if.h>
#include <netdb.h>
#include <netinet/in.h>
#include <sodium.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_HOSTS = 8 };

static bool is_of_use_to_others(const struct sockaddr *address)
{
    if (address->sa_family == AF_INET) {
        const in_addr_t v4 = ntohl(((const struct sockaddr_in *)address)->sin_addr.s_addr);
        return v4 >> IN_CLASSA_NSHIFT != IN_LOOPBACKNET;
    }
    if (address->sa_family != AF_INET6)
        return false;
    const struct in6_addr *v6 = &((const struct sockaddr_in6 *)address)->sin6_addr;
    return !IN6_IS_ADDR_LOOPBACK(v6) && !IN6_IS_ADDR_LINKLOCAL(v6);
}

static void add_host(const struct sockaddr *address, struct strings *hosts)
{
    char host[NI_MAXHOST];
    if (hosts->count == MOST_HOSTS || !is_of_use_to_others(address) ||
        getnameinfo(address, sizeof(struct sockaddr_in6), host, sizeof host, NULL, 0,
                    NI_NUMERICHOST) != 0)
        return;
    for (size_t i = 0; i < hosts->count; i++)
        if (strcmp(hosts->items[i], host) == 0)
            return;
    strings_add(hosts, host);
}

/* Connecting a UDP socket sends nothing, but shows which local address has the route. */
static void add_host_with_route(const char *launcher, struct strings *hosts)
{
    const struct addrinfo hints = {.ai_socktype = SOCK_DGRAM, .ai_flags = AI_NUMERICHOST};
    struct addrinfo *found;
    if (getaddrinfo(launcher, "9", &hints, &found) != 0)
        return;
    struct sockaddr_storage own = {0};
    socklen_t length = sizeof own;
    int fd = socket(found->ai_family, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (fd >= 0 && connect(fd, found->ai_addr, found->ai_addrlen) == 0 &&
        getsockname(fd, (struct sockaddr *)&own, &length) == 0)
        add_host((struct sockaddr *)&own, hosts);
    close_once(&fd);
    freeaddrinfo(found);
}

bool address_list_own(const char *launcher, struct strings *hosts)
{
    add_host_with_route(launcher, hosts);
    const bool has_route = hosts->count > 0;
    struct ifaddrs *interfaces;
    if (getifaddrs(&interfaces) != 0)
        return has_route;
    for (const struct ifaddrs *each = interfaces; each; each = each->ifa_next)
        if (each->ifa_addr && (each->ifa_flags & IFF_UP))
            add_host(each->ifa_addr, hosts);
    freeifaddrs(interfaces);
    return has_route;
}

static void join(const struct strings *hosts, const char *separator, struct buffer *text)
{
    for (size_t i = 0; i < hosts->count; i++)
        buffer_printf(text, "%s%s", i > 0 ? separator : "", hosts->items[i]);
}

char *address_format(const struct strings *hosts, unsigned port, const struct public_key *key)
{
    struct buffer text = {0};
    join(hosts, ",", &text);
    buffer_printf(&text, " %u", port);
    char hex[2 * sizeof *key + 1];
    if (key)
        buffer_printf(&text, " %s", sodium_bin2hex(hex, sizeof hex, key->bytes, sizeof *key));
    return buffer_take(&text);
}

char *address_describe(const char *address)
{
    struct strings hosts = {0};
    char *port = address_parse(address, &hosts);
    struct buffer text = {0};
    join(&hosts, " or ", &text);
    buffer_printf(&text, ", port %s", port);
    free(port);
    strings_free(&hosts);
    return buffer_take(&text);
}

char *address_parse(const char *address, struct strings *hosts)
{
    const size_t length = strcspn(address, " ");
    char *list = xstrndup(address, length);
    strings_split(hosts, list, ",");
    free(list);
    const char *port = address + length + strspn(address + length, " ");
    return xstrndup(port, strcspn(port, " "));
}
