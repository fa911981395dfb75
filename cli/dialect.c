#include "cli/dialect.h"

#include <stdlib.h>

#include "cli/imaginary.h"
#include "cli/imgproxy.h"
#include "cli/message.h"

void cli_dialect_warn(const cli_values *values, const char *text)
{
    cli_logger logger = { CE_LOG_WARNING, values->log_format == SRV_LOG_JSON };
    cli_log(&logger, CE_LOG_WARNING, text);
}

img_status cli_dialect_open(cli_dialect *dialect, cli_values *values, img_error *error)
{
    static img_status (*const openers[CLI_API_COUNT])(cli_dialect *, cli_values *, img_error *) = {
        [CLI_API_IMGPROXY] = cli_imgproxy_open,
        [CLI_API_IMAGINARY] = cli_imaginary_open,
    };
    return openers[values->api] ? openers[values->api](dialect, values, error) : IMG_OK;
}

void cli_dialect_close(cli_dialect *dialect)
{
    if (dialect->api)
        dialect->destroy(dialect->api);
    free(dialect->listen);
    free(dialect->file.data);
    *dialect = (cli_dialect){ 0 };
}
