#include "cli/dialect.h"

#include <stdlib.h>

#include "cli/args.h"
#include "cli/imaginary.h"
#include "cli/imgproxy.h"

/* Whoever changed the container but forgot `api` has a server that none of these guards. */
static img_status open_none(cli_dialect *dialect, cli_values *values, img_error *error)
{
    static const char *const guards[][2] = { { "IMGPROXY_KEY", "imgproxy" },
                                             { "IMGPROXY_SECRET", "imgproxy" },
                                             { "URL_SIGNATURE_KEY", "imaginary" } };
    (void)dialect, (void)error;
    for (size_t i = 0; i < IMG_COUNT(guards); i++) {
        const char *text = getenv(guards[i][0]);
        if (text && *text)
            cli_warn(values, "%s guards nothing without IMGCL_API=%s", guards[i][0], guards[i][1]);
    }
    return IMG_OK;
}

img_status cli_dialect_open(cli_dialect *dialect, cli_values *values, img_error *error)
{
    static img_status (*const openers[CLI_API_COUNT])(cli_dialect *, cli_values *, img_error *) = {
        [CLI_API_NONE] = open_none,
        [CLI_API_IMGPROXY] = cli_imgproxy_open,
        [CLI_API_IMAGINARY] = cli_imaginary_open,
    };
    return openers[values->api](dialect, values, error);
}

void cli_dialect_close(cli_dialect *dialect)
{
    if (dialect->api)
        dialect->destroy(dialect->api);
    free(dialect->listen);
    free(dialect->file.data);
    *dialect = (cli_dialect){ 0 };
}
