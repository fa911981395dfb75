#include "cli/address.h"
#include "cli/assets.h"
#include "cli/commands.h"
#include "cli/runtime.h"
#include "server/server.h"

cli_status cli_serve(const cli_args *args, cli_process *process)
{
    const double start = ce_now();
    cli_assets assets = { 0 };
    cli_runtime runtime = { 0 };
    srv_server *server = NULL;
    img_error error;
    img_status status = cli_assets_load(&assets, &args->values, &error);
    if (status || (status = cli_runtime_start(&runtime, args, &error)))
        goto done;

    const srv_params params = { .listen = args->values.listen,
                                .engine = runtime.engine,
                                .pipeline = runtime.pipeline,
                                .max_body = args->values.max_body,
                                .max_outputs = args->values.max_outputs,
                                .upload_memory = cli_file_budget(&args->values),
                                .presets = assets.presets,
                                .overlays = assets.overlays,
                                .log = cli_log,
                                .log_user = &runtime.log_level };
    if ((status = srv_start(&server, &params, &error)))
        goto done;
    cli_say("listening on http://%s", srv_address(server));
    cli_address_save(&args->values, srv_address(server));
    if ((status = img_pipeline_warm_up(runtime.pipeline, &error)))
        goto done;
    srv_set_ready(server);
    cli_say("ready after %.1f s, with %u workers and %zu MiB for images", ce_now() - start,
            ce_worker_count(runtime.engine), cli_memory_budget(&args->values) >> 20);

    cli_process_wait_for_stop(process);
    cli_say("stopping once the open requests finish");

done:
    srv_stop(&server);
    if (!status)
        status = cli_runtime_end_trace(&runtime, args, &error);
    cli_runtime_stop(&runtime);
    cli_assets_clear(&assets);
    return status ? cli_report(&error) : CLI_OK;
}
