/* Refusals as pictures. The JSON moves to the header Error. */
#include <stdlib.h>

#include "server/imaginary/internal.h"
#include "server/results.h"
#include "server/work.h"

/* Anyone can ask for one, with no key. */
enum { MAX_SIDE = 4096, GRAY_SIDE = 1200, GRAY = 0xCC };

img_status srv_imaginary_set_up_placeholder(srv_imaginary *self, img_error *error)
{
    const img_span file = self->settings.placeholder_file;
    const unsigned given = self->settings.placeholder_status;
    if (!self->settings.placeholder)
        return IMG_OK;
    if (given && given < MHD_HTTP_OK)
        return img_fail(error, IMG_BAD_OPTION, "-placeholder-status takes 0, or a status from 200");
    if (file.size) {
        img_probe probe;
        if (img_probe_read(&probe, file, error))
            return img_blame(error, "-placeholder");
        img_probe_clear(&probe);
        return IMG_OK;
    }
    const img_size size = { GRAY_SIDE, GRAY_SIDE };
    img_image image = { img_layout_make(IMG_GRAY, false, size, (img_size){ 1, 1 }), NULL };
    if (!(image.data = malloc(image.layout.bytes)))
        return img_fail_no_memory(error);
    memset(image.data, GRAY, image.layout.bytes);
    const img_status status = img_encode(&image, &(img_encoding){ IMG_JPEG, .quality = 90 },
                                         (img_span){ 0 }, &self->gray, error);
    free(image.data);
    self->settings.placeholder_file = (img_span){ self->gray.data, self->gray.size };
    return status;
}

/* Of the size and type that the call asked for, if those can be read. */
static bool make_recipe(img_recipe *recipe, const srv_imaginary_query *query)
{
    srv_imaginary_params params;
    img_error error;
    if (srv_imaginary_params_of_query(&params, query, &error) ||
        IMG_MAX(params.width, params.height) > MAX_SIDE)
        return false;
    img_recipe_clear(recipe);
    img_spec *spec = malloc(sizeof *spec);
    if (!spec)
        return false;
    const img_format format = srv_imaginary_format(params.type);
    *spec = IMG_SPEC_DEFAULTS;
    spec->frame = 0;
    spec->box = (img_size){ params.width, params.height };
    spec->fit = IMG_FILL;
    spec->enlarge = true;
    spec->encoding.format = format == IMG_PLANES ? IMG_FORMAT_OF_INPUT : format;
    *recipe = (img_recipe){ spec, .count = 1 };
    return true;
}

static void made(srv_request *request, img_result *result)
{
    const srv_imaginary_call *call = request->state;
    const unsigned status = srv_imaginary_of(request)->settings.placeholder_status;
    const struct MHD_IoVec *json = call->refusal.body->pieces;
    char *line = strndup(json->iov_base, json->iov_len);
    srv_reply_with_images(request, result);
    request->reply.status = status ? status : call->refusal.status;
    if (line) {
        line[strcspn(line, "\n")] = '\0';
        srv_reply_add_header(&request->reply, "Error", line);
    }
    free(line);
    srv_request_resume(request);
}

void srv_imaginary_amend(srv_request *request)
{
    srv_imaginary_call *call = request->state;
    srv_reply *reply = &request->reply;
    if (call && call->amended && !srv_reply_header(reply, "Error")) {
        /* The placeholder failed too, and the first refusal is the one that matters. */
        srv_reply_clear(reply);
        *reply = srv_reply_share(&call->refusal);
        return;
    }
    /* A server that is too busy for the image takes on no other work instead. */
    if (!call || call->amended || reply->status < MHD_HTTP_BAD_REQUEST || !reply->body ||
        reply->status == MHD_HTTP_SERVICE_UNAVAILABLE ||
        !make_recipe(&request->recipe, call->query))
        return;
    call->amended = true;
    call->refusal = *reply;
    *reply = (srv_reply){ 0 };
    request->file = srv_imaginary_of(request)->settings.placeholder_file;
    if (srv_request_suspend(request))
        srv_work_run(request, made);
}
