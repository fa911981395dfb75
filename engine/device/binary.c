/* Built programs as bytes, and the folder that keeps them between runs.
 *
 * A binary is a header, the kernels' signatures, and the driver's code. Drivers may crash on
 * damaged code, so they only see it once the checksum is right. */
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "engine/device/program.h"
#include "engine/engine.h"
#include "engine/files.h"

#define MAGIC "ce-bin1"
#define FIRST_HASH 0xCBF29CE484222325U

typedef struct {
    char magic[sizeof MAGIC];
    uint64_t checksum; /* of all that follows it */
    uint64_t device, signatures_size;
} header;

enum { SUMMED_FROM = offsetof(header, device) };

/* FNV-1a. */
static uint64_t hash_bytes(uint64_t hash, const void *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        hash = (hash ^ ((const uint8_t *)bytes)[i]) * 0x100000001B3U;
    return hash;
}

static uint64_t hash_text(uint64_t hash, const char *text)
{
    return hash_bytes(hash, text, strlen(text) + 1);
}

static uint64_t hash_device(const ce_context *device)
{
    const ce_device_info *info = &device->info;
    return hash_text(hash_text(hash_text(FIRST_HASH, info->platform), info->name), info->driver);
}

static ce_status write_code(const ce_build *build, FILE *out, ce_error *error)
{
    size_t size = 0;
    ce_status status = CE_CALL(error, clGetProgramInfo, build->handle, CL_PROGRAM_BINARY_SIZES,
                               sizeof size, &size, NULL);
    if (status)
        return status;
    if (!size)
        return CE_FAIL(error, CE_DEVICE, "the driver of %s gives no binaries",
                       build->device->info.name);
    uint8_t *code = malloc(size);
    if (!code)
        return CE_OUT_OF_MEMORY(error);
    status = CE_CALL(error, clGetProgramInfo, build->handle, CL_PROGRAM_BINARIES, sizeof code,
                     (void *)&code, NULL);
    if (!status)
        fwrite(code, 1, size, out);
    free(code);
    return status;
}

static ce_status pack(const ce_build *build, void **out, size_t *size, ce_error *error)
{
    char *bytes = NULL;
    FILE *stream = open_memstream(&bytes, size);
    if (!stream)
        return CE_OUT_OF_MEMORY(error);
    header head = { MAGIC, .device = hash_device(build->device) };
    fwrite(&head, sizeof head, 1, stream);
    ce_status status = ce_build_write_signatures(build, stream, error);
    head.signatures_size = (uint64_t)ftell(stream) - sizeof head;
    if (!status)
        status = write_code(build, stream, error);
    const bool whole = !ferror(stream);
    if (fclose(stream) != 0 || !whole || !bytes)
        status = CE_OUT_OF_MEMORY(error);
    if (status) {
        free(bytes);
        return status;
    }
    memcpy(bytes, &head, sizeof head);
    head.checksum = hash_bytes(FIRST_HASH, bytes + SUMMED_FROM, *size - SUMMED_FROM);
    *out = memcpy(bytes, &head, sizeof head);
    return CE_OK;
}

ce_status ce_program_binary(ce_program *program, unsigned device, void **bytes, size_t *size,
                            ce_error *error)
{
    *bytes = NULL;
    if (device >= program->engine->device_count || !program->builds[device].handle)
        return CE_FAIL(error, CE_INVALID, "program %s was not built for device %u", program->name,
                       device);
    return pack(&program->builds[device], bytes, size, error);
}

static bool is_ours(const void *binary, size_t size)
{
    return size >= sizeof MAGIC && memcmp(binary, MAGIC, sizeof MAGIC) == 0;
}

/* Takes the signatures, and says where the code begins. */
static ce_status unpack(ce_build *build, const char *bytes, size_t size, size_t *code_at,
                        ce_error *error)
{
    header head = { 0 };
    memcpy(&head, bytes, CE_MIN(size, sizeof head));
    if (size <= sizeof head || head.signatures_size >= size - sizeof head ||
        head.checksum != hash_bytes(FIRST_HASH, bytes + SUMMED_FROM, size - SUMMED_FROM))
        return CE_FAIL(error, CE_BUILD, "the binary is damaged");
    if (head.device != hash_device(build->device))
        return CE_FAIL(error, CE_BUILD, "the binary is for another device or driver");
    *code_at = sizeof head + head.signatures_size;
    build->signatures = strndup(bytes + sizeof head, head.signatures_size);
    return build->signatures ? CE_OK : CE_OUT_OF_MEMORY(error);
}

static ce_status load_code(ce_build *build, const uint8_t *bytes, size_t size, const char *options,
                           ce_error *error)
{
    const ce_context *device = build->device;
    cl_int code;
    build->handle =
        clCreateProgramWithBinary(device->context, 1, &device->id, &size, &bytes, NULL, &code);
    if (code == CL_INVALID_BINARY || code == CL_INVALID_VALUE)
        return CE_FAIL(error, CE_BUILD, "the driver does not take the binary");
    const ce_status status = ce_check(error, "clCreateProgramWithBinary", code);
    return status
               ? status
               : CE_CALL(error, clBuildProgram, build->handle, 1, &device->id, options, NULL, NULL);
}

ce_status ce_build_load(ce_build *build, const void *binary, size_t size, const char *options,
                        ce_error *error)
{
    size_t code_at = 0;
    ce_status status = is_ours(binary, size) ? unpack(build, binary, size, &code_at, error) : CE_OK;
    if (!status)
        status =
            load_code(build, (const uint8_t *)binary + code_at, size - code_at, options, error);
    if (status)
        ce_build_clear(build);
    return status;
}

typedef struct {
    char text[32];
} entry_name;

static bool has_include(const char *source)
{
    for (const char *hash = strchr(source, '#'); hash; hash = strchr(hash + 1, '#')) {
        if (strncmp(hash + 1 + strspn(hash + 1, " \t"), "include", strlen("include")) == 0)
            return true;
    }
    return false;
}

/* False if the program is not to be cached. What an #include names could change unnoticed. */
static bool name_entry(const ce_context *device, const ce_program_params *params,
                       const char *options, entry_name *out)
{
    const ce_engine *engine = device->engine;
    if (!engine->cache_dir || (device->info.pocl && !params->cache_pocl) ||
        has_include(params->source))
        return false;
    const uint64_t key = hash_text(hash_text(hash_device(device), options), params->source);
    snprintf(out->text, sizeof out->text, "%016" PRIx64 ".bin", key);
    return true;
}

bool ce_cache_load(ce_build *build, const ce_program_params *params, const char *options)
{
    const ce_engine *engine = build->device->engine;
    entry_name name;
    char path[PATH_MAX];
    size_t size;
    if (!name_entry(build->device, params, options, &name))
        return false;
    snprintf(path, sizeof path, "%s/%s", engine->cache_dir, name.text);
    char *bytes = ce_file_load(path, &size);
    if (!bytes)
        return false;
    ce_error why = { CE_BUILD, .text = "the binary is damaged" };
    const bool loaded =
        is_ours(bytes, size) && ce_build_load(build, bytes, size, options, &why) == CE_OK;
    if (!loaded)
        ce_log(engine, CE_LOG_WARNING, "building again in place of %s: %s", path, why.text);
    free(bytes);
    return loaded;
}

void ce_cache_store(const ce_build *build, const ce_program_params *params, const char *options)
{
    const ce_engine *engine = build->device->engine;
    entry_name name;
    if (!name_entry(build->device, params, options, &name))
        return;
    void *bytes = NULL;
    size_t size;
    ce_error why;
    const ce_status status = pack(build, &bytes, &size, &why);
    if (status || !ce_file_replace(engine->cache_dir, name.text, bytes, size))
        ce_log(engine, CE_LOG_WARNING, "cannot keep a built program in %s: %s", engine->cache_dir,
               status ? why.text : strerror(errno));
    free(bytes);
}
