#include "cli/address.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "cli/message.h"
#include "server/http/endpoint.h"

void cli_address_save(const cli_values *values, const char *address)
{
    if (!values->address_file)
        return;
    FILE *file = fopen(values->address_file, "we");
    const bool printed = file && fprintf(file, "%s\n", address) > 0;
    if (!file || fclose(file) != 0 || !printed)
        cli_say("warning: cannot write address-file %s, so imgcl health will fail: %s",
                values->address_file, strerror(errno));
}

img_status cli_address_find(const cli_values *values, cli_address *out, img_error *error)
{
    const char *path = values->address_file;
    if (!path) {
        snprintf(out->text, sizeof out->text, "%s",
                 values->listen ? values->listen : SRV_DEFAULT_LISTEN);
        return IMG_OK;
    }
    FILE *file = fopen(path, "re");
    if (!file)
        return img_fail(error, IMG_INTERNAL, "cannot read address-file %s: %s", path,
                        strerror(errno));
    char *newline = fgets(out->text, sizeof out->text, file) ? strchr(out->text, '\n') : NULL;
    fclose(file);
    if (newline)
        *newline = '\0';
    srv_endpoint unused;
    if (!newline || srv_endpoint_read(out->text, &unused, error))
        return img_fail(error, IMG_INTERNAL, "address-file %s holds no address", path);
    return IMG_OK;
}
