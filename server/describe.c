#include "server/describe.h"

#include <stdlib.h>
#include <string.h>

#include "imaging/codecs/codec.h"
#include "imaging/icc.h"
#include "imaging/measure/placeholders.h"
#include "server/text.h"

typedef struct {
    const char *key;
    json_t *value;
} member;

/* Takes the values, also when it fails. */
static json_t *make_object(const member *members, size_t count)
{
    json_t *object = json_object();
    bool whole = true;
    for (size_t i = 0; i < count; i++)
        whole &= json_object_set_new(object, members[i].key, members[i].value) == 0;
    if (whole)
        return object;
    json_decref(object);
    return NULL;
}

static json_t *describe_device(ce_engine *engine, const ce_device_info *device)
{
    const ce_device_stats stats = ce_device_get_stats(engine, device->index);
    const member members[] = {
        { "index", json_integer(device->system_index) },
        { "name", srv_json_text(device->name) },
        { "platform", srv_json_text(device->platform) },
        { "vendor", srv_json_text(device->vendor) },
        { "driver", srv_json_text(device->driver) },
        { "type", json_string(ce_device_type_name(device->type)) },
        { "enabled", json_boolean(stats.enabled) },
        { "units", json_integer(device->units) },
        { "clock_mhz", json_integer(device->clock_mhz) },
        { "fp64", json_boolean(device->fp64) },
        { "max_group", json_integer(device->max_group) },
        { "local_memory", json_integer(device->local_memory) },
        { "memory", json_integer(device->memory) },
        { "max_allocation", json_integer(device->max_allocation) },
        { "shares_memory", json_boolean(device->shares_memory) },
        { "bands", json_integer(stats.bands) },
        { "items", json_integer(stats.items) },
        { "share", json_real(stats.share) },
        { "busy_seconds", json_real(stats.busy_seconds) },
        { "compute_seconds", json_real(stats.compute_seconds) },
        { "copy_seconds", json_real(stats.copy_seconds) },
        { "speed", json_real(stats.speed) },
        { "failures", json_integer(stats.failures) },
        { "evictions", json_integer(stats.evictions) },
        { "uploaded", json_integer(stats.uploaded) },
        { "downloaded", json_integer(stats.downloaded) },
        { "memory_used", json_integer(stats.memory) },
        { "memory_peak", json_integer(stats.memory_peak) },
    };
    return make_object(members, IMG_COUNT(members));
}

json_t *srv_describe_devices(ce_engine *engine)
{
    json_t *devices = json_array();
    for (unsigned i = 0; i < ce_device_count(engine); i++) {
        if (json_array_append_new(devices, describe_device(engine, ce_device(engine, i))) != 0) {
            json_decref(devices);
            return NULL;
        }
    }
    return make_object(&(member){ "devices", devices }, 1);
}

static json_t *describe_profile(img_bytes icc)
{
    char name[256];
    if (!icc.size)
        return json_null();
    const bool named = img_icc_describe((img_span){ icc.data, icc.size }, name, sizeof name);
    return srv_json_text(named ? name : "unnamed");
}

/* Takes the object, also when it fails. */
static json_t *add_placeholders(json_t *object, unsigned with, const img_output *miniature)
{
    const img_image image = { miniature->layout, miniature->file.data };
    for (unsigned i = 0; i < IMG_PLACEHOLDER_COUNT; i++) {
        if (!(with >> i & 1))
            continue;
        char text[IMG_PLACEHOLDER_SIZE];
        img_placeholders[i].make(&image, text);
        if (json_object_set_new(object, img_placeholders[i].name, json_string(text)) != 0) {
            json_decref(object);
            return NULL;
        }
    }
    return object;
}

json_t *srv_describe_probe(const img_probe *probe)
{
    static const char *const colors[] = {
        [IMG_GRAY] = "gray", [IMG_RGB] = "rgb",   [IMG_YCBCR] = "rgb",
        [IMG_CMYK] = "cmyk", [IMG_YCCK] = "cmyk",
    };
    const img_format_info *format = img_format_get(probe->format);
    const bool on_its_side = probe->orientation >= 5;
    const member members[] = {
        { "format", json_string(format->name) },
        { "media_type", json_string(format->media_type) },
        { "width", json_integer(on_its_side ? probe->size.height : probe->size.width) },
        { "height", json_integer(on_its_side ? probe->size.width : probe->size.height) },
        { "frames", json_integer(probe->frames) },
        { "alpha", json_boolean(probe->alpha) },
        { "orientation", json_integer(probe->orientation) },
        { "profile", describe_profile(probe->icc) },
        { "space", json_string(colors[probe->model]) },
        { "bits", json_integer(probe->bits) },
        { "progressive", json_boolean(probe->progressive) },
        { "bytes", json_integer(probe->file.size) },
    };
    return make_object(members, IMG_COUNT(members));
}

img_status srv_describe_image(img_span file, unsigned with, const img_result *miniature,
                              json_t **out, img_error *error)
{
    img_probe probe;
    *out = NULL;
    const img_status status = img_probe_read(&probe, file, error);
    if (status != IMG_OK)
        return status;

    *out = srv_describe_probe(&probe);
    img_probe_clear(&probe);
    if (with)
        *out = add_placeholders(*out, with, miniature->outputs);
    return *out ? IMG_OK : img_fail_no_memory(error);
}
