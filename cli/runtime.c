#include "cli/runtime.h"

#include <stdio.h>
#include <string.h>

#include "cli/files.h"
#include "cli/memory.h"
#include "cli/message.h"

size_t cli_memory_budget(const cli_values *values)
{
    return values->memory ? values->memory : cli_memory_limit("") / 2;
}

size_t cli_upload_budget(const cli_values *values)
{
    return srv_upload_memory(cli_memory_budget(values) - values->result_cache, values->max_body);
}

size_t cli_file_budget(const cli_values *values)
{
    const size_t share = cli_memory_budget(values) / 4;
    return IMG_MIN(share, (size_t)1 << 30);
}

/* The engine's messages include compilers' logs, whose lines are worth keeping. */
static void log_lines(void *user, ce_log_level level, const char *text)
{
    while (*text) {
        char line[1024];
        snprintf(line, sizeof line, "%.*s", (int)strcspn(text, "\n"), text);
        cli_log(user, level, line);
        text += strlen(line);
        text += *text == '\n';
    }
}

static void trace_both(void *user, const ce_interval *interval)
{
    const cli_runtime *runtime = user;
    if (runtime->trace)
        runtime->trace(runtime->trace_user, interval);
    if (runtime->timeline)
        ce_timeline_add(runtime->timeline, interval);
}

img_status cli_runtime_start(cli_runtime *runtime, const cli_args *args, img_error *error)
{
    const cli_values *values = &args->values;
    const bool serving = args->command == CLI_SERVE;
    runtime->logger = (cli_logger){ CE_LOG_WARNING + serving + values->verbose,
                                    values->log_format == SRV_LOG_JSON };
    if (values->trace && cli_timeline_open(&runtime->timeline, values->trace, error))
        return error->status;

    char programs[PATH_MAX];
    const bool caches = values->cache_dir && cli_path_join(programs, values->cache_dir, "programs");
    const ce_engine_params engine = { .devices = values->devices,
                                      .cache_dir = caches ? programs : NULL,
                                      .workers = (unsigned)values->workers,
                                      .memory_limit = values->device_memory,
                                      .host_memory = cli_memory_budget(values) -
                                                     (serving ? values->result_cache : 0),
                                      .log = log_lines,
                                      .log_user = &runtime->logger,
                                      .trace = runtime->trace || values->trace ? trace_both : NULL,
                                      .trace_user = runtime };
    ce_error cause;
    if (ce_engine_create(&runtime->engine, &engine, &cause))
        return cause.status == CE_INVALID ? img_fail(error, IMG_BAD_OPTION, "%s", cause.text)
                                          : img_fail_engine(error, &cause);
    if (runtime->timeline)
        ce_timeline_name_devices(runtime->timeline, runtime->engine);
    if (!(args->command & CLI_RUNS_PIPELINE))
        return IMG_OK;

    const size_t files = serving ? cli_upload_budget(values) + values->result_cache
                         : args->command == CLI_CONVERT ? cli_file_budget(values)
                                                        : 0;
    const img_pipeline_params pipeline = { .engine = runtime->engine,
                                           .jpeg_route = values->jpeg_route,
                                           .max_pixels = values->max_pixels,
                                           .max_frames = (unsigned)values->max_frames,
                                           .memory = cli_memory_budget(values) - files,
                                           /* The other commands pace themselves. */
                                           .queue = serving ? values->queue : CLI_MAX_OPEN,
                                           .throughput_only = !serving,
                                           .font = values->font,
                                           .results_drain = serving,
                                           .quick_start = args->command == CLI_CONVERT,
                                           .log = cli_log,
                                           .log_user = &runtime->logger };
    return img_pipeline_create(&runtime->pipeline, &pipeline, error);
}

void cli_runtime_stop(cli_runtime *runtime)
{
    img_pipeline_destroy(&runtime->pipeline);
    ce_engine_destroy(&runtime->engine);
    ce_timeline_destroy(&runtime->timeline);
}

img_status cli_runtime_end_trace(cli_runtime *runtime, const cli_args *args, img_error *error)
{
    return runtime->timeline ? cli_timeline_close(runtime->timeline, args->values.verbose, error)
                             : IMG_OK;
}
