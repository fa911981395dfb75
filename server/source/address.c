#include "server/source/address.h"

#include <arpa/inet.h>
#include <string.h>

#include "imaging/image.h"

typedef struct {
    uint8_t prefix[16];
    unsigned bits;
    srv_address_class kind;
} block;

/* In both tables the first match counts. The metadata services outside 169.254/16 are classed with
 * it, so that allowing a private network does not allow them. */
static const block ipv4[] = {
    { { 0, 0, 0, 0 }, 32, SRV_ADDRESS_LOOPBACK }, /* Linux connects it to this host */
    { { 0 }, 8, SRV_ADDRESS_RESERVED },
    { { 10 }, 8, SRV_ADDRESS_PRIVATE },
    { { 100, 100, 100, 200 }, 32, SRV_ADDRESS_LINK_LOCAL }, /* Alibaba's */
    { { 100, 64 }, 10, SRV_ADDRESS_PRIVATE },               /* carrier-grade NAT */
    { { 127 }, 8, SRV_ADDRESS_LOOPBACK },
    { { 168, 63, 129, 16 }, 32, SRV_ADDRESS_LINK_LOCAL }, /* Azure's */
    { { 169, 254 }, 16, SRV_ADDRESS_LINK_LOCAL },
    { { 172, 16 }, 12, SRV_ADDRESS_PRIVATE },
    { { 192, 0, 0 }, 24, SRV_ADDRESS_RESERVED },
    { { 192, 168 }, 16, SRV_ADDRESS_PRIVATE },
    /* For documentation and benchmarks, and so borrowed by some networks. */
    { { 192, 0, 2 }, 24, SRV_ADDRESS_PRIVATE },
    { { 198, 18 }, 15, SRV_ADDRESS_PRIVATE },
    { { 198, 51, 100 }, 24, SRV_ADDRESS_PRIVATE },
    { { 203, 0, 113 }, 24, SRV_ADDRESS_PRIVATE },
    { { 224 }, 3, SRV_ADDRESS_RESERVED }, /* multicast, unassigned and broadcast */
    { { 0 }, 0, SRV_ADDRESS_PUBLIC },
};

static const block ipv6[] = {
    { { 0 }, 127, SRV_ADDRESS_LOOPBACK },                    /* :: and ::1 */
    { { 0x20, 0x01, 0, 0 }, 32, SRV_ADDRESS_RESERVED },      /* Teredo */
    { { 0x20, 0x01, 0x0d, 0xb8 }, 32, SRV_ADDRESS_PRIVATE }, /* documentation */
    { { 0x20 }, 3, SRV_ADDRESS_PUBLIC },
    { { 0xfd, 0, 0x0e, 0xc2 }, 32, SRV_ADDRESS_LINK_LOCAL }, /* Amazon's */
    { { 0xfd, 0x20, 0, 0xce }, 64, SRV_ADDRESS_LINK_LOCAL }, /* Google's */
    { { 0xfc }, 7, SRV_ADDRESS_PRIVATE },
    { { 0xfe, 0x80 }, 10, SRV_ADDRESS_LINK_LOCAL },
    { { 0xfe, 0xc0 }, 10, SRV_ADDRESS_PRIVATE }, /* site-local */
    { { 0 }, 0, SRV_ADDRESS_RESERVED },
};

/* Each is followed by an IPv4 address: mapped, NAT64 and 6to4. */
static const block wrappers[] = {
    { { [10] = 0xff, 0xff }, .bits = 96 },
    { { 0, 0x64, 0xff, 0x9b }, .bits = 96 },
    { { 0x20, 0x02 }, .bits = 16 },
};

static bool holds(const block *range, const uint8_t *address)
{
    const unsigned whole = range->bits / 8, rest = range->bits % 8;
    return memcmp(address, range->prefix, whole) == 0 &&
           (!rest || (address[whole] ^ range->prefix[whole]) >> (8 - rest) == 0);
}

static srv_address_class look_up(const block *table, const uint8_t *address)
{
    while (!holds(table, address))
        table++;
    return table->kind;
}

static srv_address_class classify_ipv6(const uint8_t *address)
{
    for (size_t i = 0; i < IMG_COUNT(wrappers); i++) {
        if (holds(&wrappers[i], address))
            return look_up(ipv4, address + wrappers[i].bits / 8);
    }
    return look_up(ipv6, address);
}

srv_address_class srv_classify_address(const struct sockaddr *address)
{
    if (address->sa_family == AF_INET)
        return look_up(ipv4, (const uint8_t *)&((const struct sockaddr_in *)address)->sin_addr);
    if (address->sa_family == AF_INET6)
        return classify_ipv6(((const struct sockaddr_in6 *)address)->sin6_addr.s6_addr);
    return SRV_ADDRESS_RESERVED;
}

srv_address_class srv_classify_text(const char *address)
{
    uint8_t bytes[16];
    if (inet_pton(AF_INET, address, bytes) == 1)
        return look_up(ipv4, bytes);
    return inet_pton(AF_INET6, address, bytes) == 1 ? classify_ipv6(bytes) : SRV_ADDRESS_RESERVED;
}

const char *srv_address_class_name(srv_address_class kind)
{
    switch (kind) {
    case SRV_ADDRESS_PUBLIC: return "public";
    case SRV_ADDRESS_LOOPBACK: return "loopback";
    case SRV_ADDRESS_LINK_LOCAL: return "link-local";
    case SRV_ADDRESS_PRIVATE: return "private";
    case SRV_ADDRESS_RESERVED: break;
    }
    return "reserved";
}
