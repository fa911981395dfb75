#include <stdlib.h>

#include "cli/assets.h"
#include "cli/bench/report.h"
#include "cli/commands.h"
#include "cli/files.h"
#include "cli/json.h"
#include "cli/runtime.h"

enum { DEFAULT_SECONDS = 5 };

static img_status read_files(const cli_args *args, img_bytes *files, img_error *error)
{
    size_t room = cli_memory_budget(&args->values);
    for (size_t i = 0; i < args->operand_count; i++) {
        const char *path = args->operands[i];
        img_error cause;
        if (cli_read_image(path, room, &files[i], &cause))
            return cause.status == IMG_OVER_BUDGET
                       ? img_fail(error, cause.status, "the files exceed the memory setting")
                       : img_fail(error, cause.status, "%s: %s", cli_input_name(path), cause.text);
        room -= files[i].size;
    }
    return IMG_OK;
}

static img_status measure(const cli_args *args, const cli_runtime *runtime, const img_bytes *files,
                          const img_recipe *recipe, cli_trace *trace, img_error *error)
{
    const cli_values *values = &args->values;
    const cli_loop_params params = {
        .engine = runtime->engine,
        .pipeline = runtime->pipeline,
        .recipe = recipe,
        .files = files,
        .names = args->operands,
        .count = args->operand_count,
        .concurrency = values->concurrency ? values->concurrency
                                           : img_pipeline_depth(runtime->pipeline, SIZE_MAX),
        .seconds = values->seconds > 0 ? values->seconds : DEFAULT_SECONDS,
        .trace = trace,
    };
    cli_measurement measured;
    if (cli_loop_run(&params, &measured, error))
        return error->status;
    json_t *report = cli_bench_describe(&params, &measured);
    if (values->json || !report)
        return cli_json_print(report, error);
    cli_bench_print(report);
    json_decref(report);
    return IMG_OK;
}

cli_status cli_bench(const cli_args *args, cli_process *process)
{
    (void)process;
    img_error error;
    if (!args->operand_count) {
        cli_say("bench needs a file; see --help");
        return CLI_USAGE;
    }
    img_bytes *files = calloc(args->operand_count, sizeof *files);
    if (!files) {
        img_fail_no_memory(&error);
        return cli_report(&error);
    }
    cli_assets assets = { 0 };
    img_recipe recipe = { 0 };
    cli_trace trace = CLI_TRACE_INIT;
    cli_runtime runtime = { .trace = args->values.kernels ? cli_trace_add : NULL,
                            .trace_user = &trace };
    const bool failed = cli_assets_load_recipe(&assets, args, &recipe, &error) ||
                        read_files(args, files, &error) ||
                        cli_runtime_start(&runtime, args, &error) ||
                        img_pipeline_warm_up(runtime.pipeline, &error) ||
                        measure(args, &runtime, files, &recipe, &trace, &error) ||
                        cli_runtime_end_trace(&runtime, args, &error);
    cli_runtime_stop(&runtime);
    free(trace.rows);
    img_recipe_clear(&recipe);
    cli_assets_clear(&assets);
    for (size_t i = 0; i < args->operand_count; i++)
        free(files[i].data);
    free(files);
    return failed ? cli_report(&error) : CLI_OK;
}
