#include "cli/dialect.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "cli/imaginary.h"
#include "cli/imgproxy.h"
#include "cli/message.h"

void cli_dialect_warn(const cli_values *values, const char *format, ...)
{
    char text[256];
    va_list args;
    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);
    cli_logger logger = { CE_LOG_WARNING, values->log_format == SRV_LOG_JSON };
    cli_log(&logger, CE_LOG_WARNING, text);
}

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
            cli_dialect_warn(values, "%s guards nothing without IMGCL_API=%s", guards[i][0],
                             guards[i][1]);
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
