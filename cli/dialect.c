#include "cli/dialect.h"

#include <string.h>

img_status cli_dialect_suggest(cli_values *values, const char *setting, const char *spelled,
                               const char *text, img_error *error)
{
    const cli_flag *flag = cli_flag_at(0);
    for (size_t i = 1; strcmp(flag->name, setting) != 0; i++)
        flag = cli_flag_at(i);
    return text && *text && !cli_flag_is_set(flag, values)
               ? cli_flag_set(flag, spelled, text, values, error)
               : IMG_OK;
}

img_status cli_dialect_open(cli_dialect *dialect, cli_values *values, img_error *error)
{
    static img_status (*const openers[CLI_API_COUNT])(cli_dialect *, cli_values *, img_error *) = {
        [CLI_API_NONE] = NULL,
    };
    return openers[values->api] ? openers[values->api](dialect, values, error) : IMG_OK;
}

void cli_dialect_close(cli_dialect *dialect)
{
    if (dialect->api)
        dialect->destroy(dialect->api);
    *dialect = (cli_dialect){ 0 };
}
