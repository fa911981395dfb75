#include "server/results.h"

#include <stdio.h>
#include <string.h>

#include "imaging/codecs/bytes.h"
#include "imaging/codecs/codec.h"
#include "server/http/bundle.h"
#include "server/text.h"

typedef struct {
    char text[IMG_STAGE_COUNT * (32 + sizeof(srv_decimal)) + 32 + (size_t)CE_MAX_DEVICES * 4];
} timing;

static timing timing_of(const img_result *result, const ce_engine *engine)
{
    timing out;
    char *end = out.text;
    for (img_stage stage = 0; stage <= IMG_STAGE_ENCODE; stage++)
        end += sprintf(end, "%s;dur=%s, ", img_stage_name(stage),
                       srv_decimal_of(result->seconds[stage] * 1e3).text);
    const char *const list = end = stpcpy(end, "devices;desc=\"");
    for (unsigned i = 0; i < ce_device_count(engine); i++) {
        if (result->devices & CE_ON(i))
            end += sprintf(end, "%s%u", end > list ? "," : "", ce_device(engine, i)->system_index);
    }
    stpcpy(end, "\"");
    return out;
}

static void release_result(void *owner)
{
    img_result *result = owner;
    img_result_destroy(&result);
}

static srv_reply reply_with_one(img_result *result)
{
    const img_output output = result->outputs[0];
    srv_reply reply = srv_reply_bytes(img_format_get(output.format)->media_type,
                                      img_span_of(output.file), release_result, result);
    srv_reply_add_number(&reply, "Image-Width", output.size.width);
    srv_reply_add_number(&reply, "Image-Height", output.size.height);
    return reply;
}

static void release_bundle(void *owner)
{
    srv_bundle *bundle = owner;
    srv_bundle_destroy(&bundle);
}

void srv_reply_with_images(srv_request *request, img_result *result)
{
    const timing times = timing_of(result, request->service->params.engine);
    const srv_bundle_kind kind = request->zip ? SRV_ZIP : SRV_FORM_DATA;
    srv_bundle *bundle;
    img_error error;
    if (result->count == 1 && !request->zip)
        request->reply = reply_with_one(result);
    else if (srv_bundle_create(&bundle, result, &request->recipe, kind, &error))
        srv_request_fail(request, &error);
    else
        request->reply = srv_reply_pieces(bundle->media_type, bundle->pieces, bundle->count,
                                          release_bundle, bundle);
    srv_reply_add_header(&request->reply, "Server-Timing", times.text);
    if (request->negotiated)
        srv_reply_add_header(&request->reply, MHD_HTTP_HEADER_VARY, MHD_HTTP_HEADER_ACCEPT);
}
