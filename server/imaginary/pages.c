/* The routes that answer with text. */
#include <math.h>
#include <sys/resource.h>

#include "imaging/codecs/metadata/exif.h"
#include "server/imaginary/internal.h"
#include "server/imaginary/recipe.h"
#include "server/source/url.h"
#include "server/text.h"

static srv_reply reply_json(json_t *json)
{
    return srv_reply_json(MHD_HTTP_OK, "application/json", json);
}

/* There is no bimg and no libvips, but clients may parse their versions. */
void srv_imaginary_get_versions(srv_request *request)
{
    request->reply =
        reply_json(json_pack("{s:s, s:s, s:s, s:s}", "imaginary", SRV_IMAGINARY_VERSION, "bimg",
                             "0.0.0", "libvips", "0.0.0", "imgcl", IMGCL_VERSION));
}

static double mebibytes(size_t bytes)
{
    return round((double)bytes / (1 << 20) * 100) / 100;
}

/* Go's heap is here the memory that images hold, and its objects are those images. */
void srv_imaginary_get_health(srv_request *request)
{
    const srv_params *params = &request->service->params;
    const img_pipeline_stats stats = img_pipeline_get_stats(params->pipeline);
    const int workers = (int)ce_worker_count(params->engine);
    const double used = mebibytes(stats.memory), peak = mebibytes(stats.memory_peak);
    struct rusage usage = { 0 };
    getrusage(RUSAGE_SELF, &usage);
    request->reply = reply_json(
        json_pack("{s:I, s:f, s:f, s:i, s:i, s:i, s:f, s:f, s:i, s:f}", "uptime",
                  (json_int_t)(ce_now() - srv_imaginary_of(request)->started), "allocatedMemory",
                  used, "totalAllocatedMemory", peak, "goroutines", workers, "completedGCCycles", 0,
                  "cpus", workers, "maxHeapUsage", peak, "heapInUse", used, "objectsInUse",
                  (int)stats.open, "OSMemoryObtained", mebibytes((size_t)usage.ru_maxrss << 10)));
}

static void write_form(FILE *out, void *user)
{
    static const char *const calls[] = {
        "resize?width=300&height=200",
        "fit?width=300&height=300",
        "crop?width=300&height=260",
        "smartcrop?width=300&height=260",
        "enlarge?width=1440&height=900",
        "thumbnail?width=100",
        "extract?top=100&left=100&areawidth=300&areaheight=150",
        "zoom?factor=1&top=80&left=80&areawidth=300&areaheight=150",
        "rotate?rotate=90",
        "autorotate",
        "flip",
        "flop",
        "convert?type=png",
        "blur?sigma=8",
        "watermark?text=Sample&color=255,255,255&opacity=0.6",
        "info",
    };
    const srv_imaginary_call *call = ((const srv_request *)user)->state;
    const char *key = srv_imaginary_query_get(call->query, "key");
    fputs("<!doctype html>\n<html lang=\"en\">\n<title>imaginary's routes</title>\n", out);
    for (size_t i = 0; i < IMG_COUNT(calls); i++) {
        fprintf(out, "<h2>%.*s</h2>\n<form method=\"POST\" action=\"%s",
                (int)strcspn(calls[i], "?"), calls[i], calls[i]);
        if (key) {
            fputs(strchr(calls[i], '?') ? "&key=" : "?key=", out);
            srv_write_escaped(out, key, strlen(key), "");
        }
        fputs("\" enctype=\"multipart/form-data\">\n"
              "<input type=\"file\" name=\"file\"> <input type=\"submit\" value=\"Upload\">\n"
              "</form>\n",
              out);
    }
}

void srv_imaginary_get_form(srv_request *request)
{
    request->reply = srv_reply_text(MHD_HTTP_OK, "text/html; charset=utf-8",
                                    srv_text_written_by(write_form, request));
}

/* As libvips names them. */
static const char *space_of(const img_probe *probe)
{
    const bool deep = probe->bits > 8;
    switch (img_model_planes(probe->model)) {
    case 1: return deep ? "grey16" : "b-w";
    case 4: return "cmyk";
    default: return deep ? "rgb16" : "srgb";
    }
}

srv_reply srv_imaginary_describe(const img_probe *probe)
{
    const img_size size = srv_imaginary_loaded_size(probe);
    const char *type = probe->format == IMG_HEIC ? "heif" : img_format_get(probe->format)->name;
    const unsigned pending = srv_imaginary_loaded_orientation(probe);
    const unsigned orientation = pending > 1 ? pending : img_exif_has_orientation(probe->exif);
    return reply_json(json_pack(
        "{s:I, s:I, s:s, s:s, s:b, s:b, s:i, s:i}", "width", (json_int_t)size.width, "height",
        (json_int_t)size.height, "type", type, "space", space_of(probe), "hasAlpha", probe->alpha,
        "hasProfile", probe->icc.size > 0, "channels",
        (int)img_model_planes(probe->model) + probe->alpha, "orientation", (int)orientation));
}
