#include "engine/device/program.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "engine/engine.h"
#include "engine/files.h"

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

typedef struct {
    ce_program *program;
    const ce_program_params *params;
    ce_context *device;
    ce_thread thread;
    ce_error error;
} builder;

static char *read_build_log(const ce_context *device, cl_program handle)
{
    size_t size = 0;
    CE_CALL_OR_WARN(device->engine, clGetProgramBuildInfo, handle, device->id, CL_PROGRAM_BUILD_LOG,
                    0, NULL, &size);
    char *log = calloc(size + 1, 1);
    if (log && size)
        CE_CALL_OR_WARN(device->engine, clGetProgramBuildInfo, handle, device->id,
                        CL_PROGRAM_BUILD_LOG, size, log, NULL);
    return log;
}

static const char *first_error_line(const char *log)
{
    const char *line = strstr(log, "error");
    while (line && line > log && line[-1] != '\n')
        line--;
    return line ? line : log;
}

static void report(builder *work, cl_program handle, cl_int code)
{
    const char *program = work->program->name, *device = work->device->info.name;
    char *log = read_build_log(work->device, handle);
    if (log && log[strspn(log, " \n")])
        ce_log(work->device->engine, code ? CE_LOG_ERROR : CE_LOG_DEBUG,
               "build log of %s on %s:\n%s", program, device, log);
    ce_error call;
    if (ce_check(&call, "clBuildProgram", code)) {
        const bool at_fault = code == CL_BUILD_PROGRAM_FAILURE || code == CL_INVALID_BUILD_OPTIONS;
        const char *line = first_error_line(log ? log : "");
        ce_describe(&work->error, at_fault ? CE_BUILD : call.status, "%s on %.40s: %s: %.*s",
                    program, device, call.text, (int)strcspn(line, "\n"), line);
        work->error.cl_code = code;
    }
    free(log);
}

static void build_source(builder *work, ce_build *build, const char *options)
{
    const ce_context *device = work->device;
    const char *source = work->params->source;
    if (ce_cache_load(build, work->params, options))
        return;
    cl_int code;
    build->handle = clCreateProgramWithSource(device->context, 1, &source, NULL, &code);
    if (ce_check(&work->error, "clCreateProgramWithSource", code))
        return;
    report(work, build->handle, clBuildProgram(build->handle, 1, &device->id, options, NULL, NULL));
    if (!work->error.status)
        ce_cache_store(build, work->params, options);
}

static bool load_binary(builder *work, ce_build *build, const char *options)
{
    const ce_program_params *params = work->params;
    ce_error why;
    if (ce_build_load(build, params->binary, params->binary_size, options, &why) == CE_OK)
        return true;
    if (!params->source)
        ce_describe(&work->error, why.status, "%s on %.40s: %s", work->program->name,
                    work->device->info.name, why.text);
    return false;
}

static void *build_on_device(void *user)
{
    builder *work = user;
    const ce_program_params *params = work->params;
    const ce_context *device = work->device;
    ce_build *build = &work->program->builds[device->info.index];
    /* The index keeps two of PoCL's devices from sharing code: see pocl_would_reload. */
    char *options;
    if (asprintf(
            &options,
            "-cl-std=CL1.2 -cl-kernel-arg-info -DCE_CPU=%d -DCE_POCL=%d -DCE_POCL_DEVICE=%u %s",
            device->info.type == CE_CPU, device->info.pocl,
            device->info.pocl ? device->info.index : 0,
            params->options ? params->options : "") < 0) {
        (void)CE_OUT_OF_MEMORY(&work->error);
        return NULL;
    }
    const bool loaded = params->binary && load_binary(work, build, options);
    if (!loaded && params->source)
        build_source(work, build, options);
    free(options);
    return NULL;
}

static ce_status build_everywhere(ce_program *program, const ce_program_params *params,
                                  ce_error *error)
{
    builder builders[CE_MAX_DEVICES];
    unsigned count = 0;
    for (unsigned i = 0; i < program->engine->device_count; i++) {
        if (!params->devices || params->devices & CE_ON(i))
            builders[count++] =
                (builder){ program, params, .device = &program->engine->devices[i] };
    }
    if (!count)
        return CE_FAIL(error, CE_NO_DEVICE, "program %s names none of the engine's devices",
                       program->name);
    for (unsigned i = 1; i < count; i++)
        ce_thread_start(&builders[i].thread, "build", i, build_on_device, &builders[i],
                        &builders[i].error);
    build_on_device(&builders[0]);

    /* A device that has failed does not stop the others. */
    const ce_error *failure = NULL;
    bool any_built = false;
    for (unsigned i = 0; i < count; i++) {
        builder *work = &builders[i];
        ce_thread_join(&work->thread);
        any_built |= !work->error.status;
        if (work->error.status == CE_DEVICE || (work->error.status && work->device->given_up)) {
            ce_build *build = &program->builds[work->device->info.index];
            ce_build_clear(build);
            build->broken = true;
            ce_log(program->engine, CE_LOG_WARNING, "%s", work->error.text);
        } else if (work->error.status && !failure) {
            failure = &work->error;
        }
    }
    if (!failure && any_built)
        return CE_OK;
    failure = failure ? failure : &builders[0].error;
    if (error)
        *error = *failure;
    return failure->status;
}

static ce_status build_file(ce_program *program, ce_program_params params, ce_error *error)
{
    size_t size;
    char *text = ce_file_load(params.path, &size);
    if (!text)
        return CE_FAIL(error, CE_INVALID, "cannot read the program %s: %s", params.path,
                       strerror(errno));
    const size_t mark = strncmp(text, BYTE_ORDER_MARK, 3) == 0 ? 3 : 0;
    params.source = text + mark;
    const ce_status status =
        strlen(text) == size
            ? build_everywhere(program, &params, error)
            : CE_FAIL(error, CE_INVALID, "the program %s is not UTF-8 text", params.path);
    free(text);
    return status;
}

ce_status ce_program_create(ce_program **out, ce_engine *engine, const ce_program_params *params,
                            ce_error *error)
{
    *out = NULL;
    if (params->source ? params->path != NULL : !params->path && !params->binary)
        return CE_FAIL(error, CE_INVALID,
                       "a program needs a source or a path, not both, or a binary");
    ce_program *program = calloc(1, sizeof *program + engine->device_count * sizeof(ce_build));
    if (!program)
        return CE_OUT_OF_MEMORY(error);
    program->engine = engine;
    for (unsigned i = 0; i < engine->device_count; i++)
        program->builds[i].device = &engine->devices[i];
    const char *unnamed = params->path ? basename(params->path) : "(unnamed)";
    snprintf(program->name, sizeof program->name, "%s", params->name ? params->name : unnamed);
    const ce_status status = params->path ? build_file(program, *params, error)
                                          : build_everywhere(program, params, error);
    if (status)
        ce_program_destroy(&program);
    *out = program;
    return status;
}

ce_status ce_program_kernels(ce_program *program, unsigned device, char **names, ce_error *error)
{
    *names = NULL;
    if (device >= program->engine->device_count || !program->builds[device].handle)
        return CE_FAIL(error, CE_INVALID, "program %s was not built for device %u", program->name,
                       device);
    cl_program handle = program->builds[device].handle;
    size_t size = 0;
    ce_status status =
        CE_CALL(error, clGetProgramInfo, handle, CL_PROGRAM_KERNEL_NAMES, 0, NULL, &size);
    char *text = status ? NULL : calloc(size + 1, 1);
    if (!text)
        return status ? status : CE_OUT_OF_MEMORY(error);
    status = CE_CALL(error, clGetProgramInfo, handle, CL_PROGRAM_KERNEL_NAMES, size, text, NULL);
    if (status)
        free(text);
    else
        *names = text;
    return status;
}

void ce_program_destroy(ce_program **pointer)
{
    ce_program *program = *pointer;
    for (unsigned i = 0; program && i < program->engine->device_count; i++)
        ce_build_clear(&program->builds[i]);
    free(program);
    *pointer = NULL;
}
