/* A CPU's driver makes machine code at a kernel's first launch, which can take seconds. A GPU's
 * does so when the program is built. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "imaging/pipeline/internal.h"

static img_status make_sample(img_bytes *out, img_error *error)
{
    const img_size size = { 512, 32 };
    img_image image = { img_layout_make(IMG_YCBCR, false, size, (img_size){ 2, 2 }), NULL };
    image.data = calloc(1, image.layout.bytes);
    if (!image.data)
        return img_fail_no_memory(error);
    const img_encoding encoding = { IMG_JPEG, .quality = 80, .subsampling = IMG_420 };
    const img_status status = img_encode(&image, &encoding, (img_span){ 0 }, out, error);
    free(image.data);
    return status;
}

/* PoCL compiles once for narrow grids and once for wide ones, but runs the wide code for both once
 * that is loaded. This is wide, and a multiple of every work-group's size. */
enum { WIDE_GRID = 1 << 16 };

typedef struct {
    ce_program *program;
    const char *name;
} kernel;

/* The kernel's FIND_TASK returns at once. */
static void record_idle_launch(ce_band *band, const ce_item *items, size_t count)
{
    (void)count;
    const kernel *own = items->user;
    const uint64_t table = ce_offset(band, ce_scratch(band, 1));
    const uint32_t tasks = 0;
    ce_launch(band, own->program, own->name, (ce_range){ .global = { WIDE_GRID } },
              CE_ARGS(CE_ARENA, CE_VALUE(table), CE_VALUE(table), CE_VALUE(tasks)));
}

static img_status launch_kernels(ce_engine *engine, ce_program *program, unsigned device,
                                 img_error *error)
{
    ce_error cause;
    char *names, *rest;
    ce_status status = ce_program_kernels(program, device, &names, &cause);
    for (char *name = status ? NULL : strtok_r(names, ";", &rest); name && !status;
         name = strtok_r(NULL, ";", &rest)) {
        const ce_job_params job = { "warm-up", .record = record_idle_launch,
                                    .user = &(kernel){ program, name }, .devices = CE_ON(device) };
        status = ce_run(engine, &job, &cause);
    }
    free(names);
    return status ? img_fail_engine(error, &cause) : IMG_OK;
}

/* This runs the JPEG kernels, and makes the device's first arena and pinned memory. */
static img_status run_sample(img_pipeline *pipeline, img_span sample, unsigned device,
                             img_error *error)
{
    img_spec specs[] = { IMG_SPEC_DEFAULTS, IMG_SPEC_DEFAULTS };
    specs[0].box.width = specs[1].box.width = 100;
    specs[1].encoding.format = IMG_PNG;
    const img_recipe recipe = { specs, .count = IMG_COUNT(specs) };
    img_result *result;
    const img_status status =
        img_pipeline_run(pipeline, sample, &recipe, CE_ON(device), &result, error);
    img_result_destroy(&result);
    return status == IMG_TOO_MANY_PIXELS || status == IMG_OVER_BUDGET ? IMG_OK : status;
}

static img_status warm_device(img_pipeline *pipeline, ce_program *palette, img_span sample,
                              unsigned device, img_error *error)
{
    ce_engine *engine = pipeline->params.engine;
    if (ce_device(engine, device)->type == CE_CPU &&
        (launch_kernels(engine, pipeline->render, device, error) ||
         launch_kernels(engine, palette, device, error)))
        return error->status;
    return run_sample(pipeline, sample, device, error);
}

static bool others_are_on(ce_engine *engine, unsigned device)
{
    for (unsigned i = 0; i < ce_device_count(engine); i++) {
        if (i != device && ce_device_get_stats(engine, i).enabled)
            return true;
    }
    return false;
}

static void give_up(const img_pipeline_params *params, unsigned device, const img_error *cause)
{
    char text[sizeof cause->text + 256];
    snprintf(text, sizeof text, "switching off %s, which failed its warm-up: %s",
             ce_device(params->engine, device)->name, cause->text);
    if (params->log)
        params->log(params->log_user, CE_LOG_ERROR, text);
    ce_device_enable(params->engine, device, false);
}

img_status img_pipeline_warm_up(img_pipeline *pipeline, img_error *error)
{
    ce_engine *engine = pipeline->params.engine;
    ce_program *palette;
    img_bytes sample = { 0 };
    img_status status = img_pipeline_get_palette_program(pipeline, &palette, error);
    if (!status)
        status = make_sample(&sample, error);
    for (unsigned i = 0; !status && i < ce_device_count(engine); i++) {
        if (ce_device_get_stats(engine, i).enabled)
            status =
                warm_device(pipeline, palette, (img_span){ sample.data, sample.size }, i, error);
        if (status == IMG_INTERNAL && others_are_on(engine, i)) {
            give_up(&pipeline->params, i, error);
            status = IMG_OK;
        }
    }
    free(sample.data);
    return status;
}
