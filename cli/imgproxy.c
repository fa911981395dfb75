#include "cli/imgproxy.h"

#include <math.h>
#include <string.h>
#include <unistd.h>

#include "cli/args.h"
#include "server/imgproxy/imgproxy.h"

/* Gives one of imgcl's settings a value, as its flag would, unless it has one or the text is NULL.
 * Errors call it `spelled`. */
static img_status suggest(cli_values *values, const char *setting, const char *spelled,
                          const char *text, img_error *error)
{
    const cli_flag *flag = cli_flag_at(0);
    for (size_t i = 1; strcmp(flag->name, setting) != 0; i++)
        flag = cli_flag_at(i);
    return text && !cli_flag_is_set(flag, values) ? cli_flag_set(flag, spelled, text, values, error)
                                                  : IMG_OK;
}

/* Values are left out, since they may be secrets. */
static void warn_of_settings(const srv_imgproxy_settings *settings, const cli_values *values)
{
    for (size_t i = 0; i < settings->ignored_count; i++) {
        const char *entry = settings->ignored[i];
        cli_warn(values, "%.*s has no effect in imgcl", (int)IMG_MIN(strcspn(entry, "="), 100),
                 entry);
    }
    if (!values->token)
        cli_warn(values, "the routes under /v1/ take uploads from anyone, whatever "
                         "IMGPROXY_KEY says; set IMGCL_TOKEN to guard them");
}

/* imgproxy's queue is of the requests beyond those at work, and imgcl's is of all. */
static void suggest_numbers(const srv_imgproxy_hosting *hosting, cli_values *values)
{
    const double at_work = hosting->workers ? hosting->workers : 2.0 * ce_cpu_count();
    if (!values->workers)
        values->workers = (uint64_t)fmin(hosting->workers, CLI_MAX_WORKERS);
    if (!values->queue && hosting->queue)
        values->queue = (uint64_t)fmin(hosting->queue + at_work, CLI_MAX_OPEN);
}

img_status cli_imgproxy_open(cli_dialect *dialect, cli_values *values, img_error *error)
{
    srv_imgproxy *imgproxy;
    if (srv_imgproxy_create(&imgproxy, environ, error))
        return error->status;
    dialect->api = &imgproxy->api;
    dialect->destroy = srv_imgproxy_destroy;
    imgproxy->settings.sources.ca_file = values->source_ca_file;
    imgproxy->settings.sources.proxy = values->source_proxy;

    const srv_imgproxy_hosting *hosting = &imgproxy->settings.hosting;
    const bool json = hosting->log_format && (strcmp(hosting->log_format, "json") == 0 ||
                                              strcmp(hosting->log_format, "gcp") == 0);
    const char *const suggestions[][3] = {
        { "listen", "IMGPROXY_BIND", hosting->bind },
        { "timeout", "IMGPROXY_TIMEOUT", hosting->timeout ? hosting->timeout : "10" },
        { "cors-origin", "IMGPROXY_ALLOW_ORIGIN", hosting->allow_origin },
        { "token", "IMGPROXY_SECRET", imgproxy->settings.secret },
        { "log-format", "IMGPROXY_LOG_FORMAT", json ? "json" : NULL },
    };
    for (size_t i = 0; i < IMG_COUNT(suggestions); i++) {
        const char *const *row = suggestions[i];
        if (suggest(values, row[0], row[1], row[2], error))
            return error->status;
    }
    suggest_numbers(hosting, values);
    warn_of_settings(&imgproxy->settings, values);
    return IMG_OK;
}
