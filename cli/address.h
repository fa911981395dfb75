/* The `address-file` setting. A container's health check sees the server's variables but not its
 * flags, so the server leaves word of where it listens. */
#ifndef CLI_ADDRESS_H
#define CLI_ADDRESS_H

#include "cli/flags.h"

typedef struct {
    char text[320];
} cli_address;

/* Does nothing without the setting. A failure is a warning, as the server itself needs no file. */
void cli_address_save(const cli_values *, const char *address);

/* What the file says if there is that setting, and otherwise `listen` or its default. */
img_status cli_address_find(const cli_values *, cli_address *out, img_error *);

#endif
