#include <errno.h>
#include <unistd.h>

#include "cli/assets.h"
#include "cli/commands.h"
#include "cli/convert/batch.h"
#include "cli/convert/shard.h"
#include "cli/runtime.h"

static img_status check_usage(const cli_args *args, img_error *error)
{
    const char *output = args->values.output;
    if (!args->operand_count && !args->values.files_from)
        return img_fail(error, IMG_BAD_OPTION, "convert needs an input; see --help");
    if (!output)
        return img_fail(error, IMG_BAD_OPTION,
                        "convert needs -o OUTPUT: a file, -, a folder ending in /, or a pattern");
    if (cli_is_stream(output) && isatty(STDOUT_FILENO))
        return img_fail(error, IMG_BAD_OPTION,
                        "an image would garble the terminal; redirect standard output");
    if (cli_is_stream(output) && args->values.report && cli_is_stream(args->values.report))
        return img_fail(error, IMG_BAD_OPTION, "the image and the report cannot both go to -");
    return IMG_OK;
}

static img_status list_inputs(const cli_args *args, const cli_assets *assets,
                              const cli_target *target, cli_inputs *inputs, img_error *error)
{
    for (size_t i = 0; i < assets->file_count; i++) {
        if (cli_inputs_protect(inputs, assets->files[i], error))
            return error->status;
    }
    if (!target->single)
        inputs->avoid = *target->folder ? target->folder : ".";
    for (size_t i = 0; i < args->operand_count; i++) {
        if (cli_inputs_add(inputs, args->operands[i], error))
            return error->status;
    }
    if (args->values.files_from && cli_inputs_add_list(inputs, args->values.files_from, error))
        return error->status;
    if (target->single && (inputs->count > 1 || inputs->has_folder))
        return img_fail(error, IMG_BAD_OPTION,
                        "%s cannot go to %s; give a folder ending in /, or a pattern",
                        inputs->has_folder ? "a folder" : "several inputs", args->values.output);
    return IMG_OK;
}

/* Finds out now, rather than once for each image, if nothing can be written. */
static img_status make_folder(const cli_target *target, img_error *error)
{
    if (target->single || !*target->folder ||
        (cli_make_parents(target->folder, 0777) && access(target->folder, X_OK) == 0))
        return IMG_OK;
    return img_fail(error, IMG_INTERNAL, "cannot write to %s: %s", target->folder, strerror(errno));
}

static img_status run_batch(const cli_args *args, cli_process *process, cli_inputs *inputs,
                            const cli_target *target, cli_progress *progress, img_error *error)
{
    cli_store *store = cli_store_create(inputs, process);
    if (!store)
        return img_fail_no_memory(error);
    cli_runtime runtime = { 0 };
    cli_batch_report *report = NULL;
    img_status status = cli_runtime_start(&runtime, args, error);
    if (!status && args->values.report)
        status = cli_batch_report_create(&report, args->values.report, inputs, error);
    if (!status)
        status = make_folder(target, error);
    if (!status) {
        const cli_batch_params params = { .pipeline = runtime.pipeline,
                                          .inputs = inputs,
                                          .target = target,
                                          .store = store,
                                          .process = process,
                                          .report = report,
                                          .skip_existing = args->values.skip_existing,
                                          .max_file = cli_memory_budget(&args->values),
                                          .file_budget = cli_file_budget(&args->values) };
        *progress = (cli_progress){ .total = inputs->count, .start = ce_now() };
        status = cli_batch_run(&params, progress, error);
    }
    if (!status)
        status = cli_runtime_end_trace(&runtime, args, error);
    if (!status && report)
        status = cli_batch_report_check(report, error);
    cli_batch_report_destroy(&report);
    cli_runtime_stop(&runtime);
    cli_store_destroy(&store);
    return status;
}

/* Scripts hear nothing unless an input was left out or done already, or there was none. */
static bool wants_summary(const cli_args *args, const cli_progress *progress)
{
    if (progress->failed == 1 && progress->total == 1)
        return false;
    return isatty(STDERR_FILENO) || args->values.verbose || !progress->total ||
           progress->converted < progress->total;
}

cli_status cli_convert(const cli_args *args, cli_process *process)
{
    cli_assets assets = { 0 };
    img_recipe recipe = { 0 };
    cli_inputs inputs = { 0 };
    cli_progress progress = { 0 };
    cli_target target;
    img_error error;
    const bool stopped = check_usage(args, &error) ||
                         cli_assets_load_recipe(&assets, args, &recipe, &error) ||
                         cli_target_parse(&target, args->values.output, &recipe, &error) ||
                         list_inputs(args, &assets, &target, &inputs, &error) ||
                         cli_shard_select(args->values.shard, &target, &inputs, &error) ||
                         run_batch(args, process, &inputs, &target, &progress, &error);
    cli_inputs_clear(&inputs);
    img_recipe_clear(&recipe);
    cli_assets_clear(&assets);
    if (stopped)
        return cli_report(&error);
    if (wants_summary(args, &progress))
        cli_progress_summarize(&progress);
    return progress.failed ? CLI_FAILED : CLI_OK;
}
