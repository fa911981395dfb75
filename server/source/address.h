/* What kind of place an IP address is. Pure functions. */
#ifndef SRV_SOURCE_ADDRESS_H
#define SRV_SOURCE_ADDRESS_H

#include <sys/socket.h>

#include "server/source/policy.h"

/* An IPv6 address that stands for an IPv4 one has that one's class. What is neither is reserved. */
srv_address_class srv_classify_address(const struct sockaddr *);
srv_address_class srv_classify_text(const char *address);

const char *srv_address_class_name(srv_address_class); /* as in the source-addresses setting */

#endif
