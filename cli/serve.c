#include <string.h>
#include <unistd.h>

#include "cli/address.h"
#include "cli/assets.h"
#include "cli/commands.h"
#include "cli/dialect.h"
#include "cli/runtime.h"
#include "cli/sources.h"
#include "imaging/options/values.h"
#include "server/server.h"

/* A secret that was read from a file often keeps its newline, which no header can carry. */
static img_status check_token(const char *token, img_error *error)
{
    if (!token || (img_text_of(token).size == strlen(token) && !strpbrk(token, "\r\n")))
        return IMG_OK;
    return img_fail(error, IMG_BAD_OPTION,
                    "token has a line break, or a space at one end, so no client could send it");
}

/* Whether a browser could send it. A slash at the end is forgiven. */
static bool is_origin(img_text text)
{
    const char *end = text.data + text.size, *mark = memmem(text.data, text.size, "://", 3);
    if (!mark)
        return img_is_word(text, "null");
    const char *host = mark + 3, *rest = host + strcspn(host, "/*, \t\r\n");
    return rest > host && rest + (*rest == '/') == end;
}

static img_status check_origins(const char *origins, img_error *error)
{
    if (!origins || strcmp(origins, "*") == 0)
        return IMG_OK;
    for (img_text rest = img_text_of(origins); rest.size;) {
        const img_text origin = img_list_take(&rest);
        if (!is_origin(origin))
            return img_fail(error, IMG_BAD_OPTION,
                            "cors-origin takes whole origins, such as https://example.com, with "
                            "commas between, or * alone, not '%.*s'",
                            (int)origin.size, origin.data);
    }
    return IMG_OK;
}

static srv_params params_of(const cli_values *values, const cli_assets *assets,
                            const cli_dialect *dialect, cli_runtime *runtime)
{
    return (srv_params){
        .listen = values->listen,
        .engine = runtime->engine,
        .pipeline = runtime->pipeline,
        .dialect = dialect->api,
        .presets = assets->presets,
        .overlays = assets->overlays,
        .memory = cli_memory_budget(values),
        .upload_memory = cli_upload_budget(values),
        .max_body = values->max_body,
        .max_outputs = values->max_outputs,
        .queue = values->queue,
        .timeout = values->timeout,
        .cache = { values->result_cache, values->result_cache_ttl, values->no_coalescing },
        .token = values->token,
        .cors_origin = values->cors_origin,
        .no_web = values->no_web,
        .log = cli_log,
        .log_user = &runtime->logger,
        .access_log = values->no_access_log ? 0 : STDOUT_FILENO,
        .log_format = values->log_format,
    };
}

cli_status cli_serve(const cli_args *given, cli_process *process)
{
    const double start = ce_now();
    cli_args settled = *given, *args = &settled;
    cli_dialect dialect = { 0 };
    cli_assets assets = { 0 };
    cli_runtime runtime = { 0 };
    srv_sources sources;
    srv_server *server = NULL;
    img_error error;
    if (check_token(args->values.token, &error) || check_origins(args->values.cors_origin, &error))
        return cli_report(&error);
    img_status status = cli_dialect_open(&dialect, &args->values, &error);
    cli_warn_of_misspelt_variables(&args->values);
    if (status || (status = cli_sources_read(&args->values, &sources, &error)) ||
        (status = cli_assets_load(&assets, &args->values, &error)) ||
        (status = cli_runtime_start(&runtime, args, &error)))
        goto done;

    srv_params params = params_of(&args->values, &assets, &dialect, &runtime);
    params.sources = sources;
    if ((status = srv_start(&server, &params, &error)))
        goto done;
    cli_address_save(&args->values, srv_address(server));
    cli_log_info(&runtime.logger, "listening on http://%s", srv_address(server));
    if ((status = img_pipeline_warm_up(runtime.pipeline, &error)))
        goto done;
    srv_set_ready(server);
    cli_log_info(&runtime.logger, "ready after %.1f s, with %u workers and %zu MiB of memory",
                 ce_now() - start, ce_worker_count(runtime.engine), params.memory >> 20);

    cli_process_wait_for_stop(process);
    cli_log_info(&runtime.logger, "stopping once the open requests finish");

done:
    srv_stop(&server);
    if (!status)
        status = cli_runtime_end_trace(&runtime, args, &error);
    cli_runtime_stop(&runtime);
    cli_assets_clear(&assets);
    cli_dialect_close(&dialect);
    return status ? cli_report(&error) : CLI_OK;
}
