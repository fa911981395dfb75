/* A request's text, made fit for a log. A pure function. */
#ifndef SRV_REDACT_H
#define SRV_REDACT_H

#include <stddef.h>

/* Copies as much of a target as fits. Percent-encodes whatever could end a field or a line, in text
 * or in JSON. Puts "..." for the value of a `key` parameter and for the NAME:PASSWORD of a URL,
 * be that as it stands, percent-encoded or in base64. */
void srv_redact(char *out, size_t capacity, const char *target);

#endif
