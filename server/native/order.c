#include "server/native/order.h"

#include <string.h>
#include <strings.h>

#include "imaging/codecs/codec.h"
#include "server/http/accept.h"
#include "server/http/form.h"

static img_status set_recipe(const srv_request *request, img_span json, img_error *error)
{
    if (img_options_set_recipe(request->options, json, request->service->params.max_outputs, error))
        return img_blame(error, "recipe");
    return IMG_OK;
}

img_status srv_order_set(void *user, const char *name, const char *value, img_error *error)
{
    const srv_request *request = user;
    const char *text = value ? value : "";
    if (strcasecmp(name, "source") == 0)
        return img_fail_option(error, "source",
                               "source is for a GET; a POST has the image in its body");
    const bool recipe = strcasecmp(name, "recipe") == 0, preset = strcasecmp(name, "preset") == 0;
    if (!recipe && !preset)
        return img_options_set(request->options, name, value, error);
    if (!*text)
        return img_fail(error, IMG_BAD_OPTION, "%s lacks a value", name);
    return recipe ? set_recipe(request, (img_span){ (const uint8_t *)text, strlen(text) }, error)
                  : img_options_set_preset(request->options, request->service->params.presets, text,
                                           error);
}

img_status srv_order_begin(srv_request *request, img_error *error)
{
    request->options = img_options_create();
    return request->options ? srv_read_query(request->connection, srv_order_set, request, error)
                            : img_fail_no_memory(error);
}

/* The name is only ever compared, never opened. */
static img_status find_overlay(const srv_request *request, srv_form *form, img_overlay *overlay,
                               img_error *error)
{
    if (srv_form_take(form, overlay->name, &overlay->file, error))
        return error->status;
    if (overlay->file.size)
        return IMG_OK;
    const srv_overlay *loaded =
        srv_overlays_find(&request->service->params.overlays, overlay->name);
    if (!loaded)
        return img_fail_option(
            error, "overlay",
            "unknown overlay \"%.100s\"; send it as a file part of that name, or name "
            "one from the server's overlays setting",
            overlay->name);
    overlay->file = loaded->file;
    return IMG_OK;
}

static bool names_overlay(const img_recipe *recipe, const char *name)
{
    const img_spec *spec;
    for (size_t i = 0; (spec = img_recipe_spec(recipe, i)); i++) {
        if (strcasecmp(spec->overlay.name, name) == 0)
            return true;
    }
    return false;
}

static img_status find_overlays(const srv_request *request, srv_form *form, img_error *error)
{
    /* A file sent under the option's own name is its value, unless the recipe has a use for it. */
    static const char own[] = "overlay";
    const img_recipe *recipe = &request->recipe;
    img_span sent;
    if (srv_form_take(form, own, &sent, error))
        return error->status;
    if (sent.size && !names_overlay(recipe, own)) {
        for (size_t i = 0; i < recipe->count; i++)
            memcpy(recipe->outputs[i].overlay.name, own, sizeof own);
    }

    img_spec *spec;
    for (size_t i = 0; (spec = img_recipe_spec(recipe, i)); i++) {
        if (*spec->overlay.name && find_overlay(request, form, &spec->overlay, error))
            return error->status;
    }
    return IMG_OK;
}

static void negotiate(srv_request *request)
{
    const char *accept = srv_request_header(request, MHD_HTTP_HEADER_ACCEPT);
    unsigned accepted = 0;
    for (img_format format = IMG_WEBP; format <= IMG_AVIF; format++)
        accepted |= (unsigned)srv_accepts(accept, img_format_get(format)->media_type) << format;

    request->zip = srv_accepts(accept, "application/zip");
    request->negotiated = request->zip || request->recipe.count > 1;
    for (size_t i = 0; i < request->recipe.count; i++) {
        img_encoding *encoding = &request->recipe.outputs[i].encoding;
        encoding->accepted = accepted;
        request->negotiated |= encoding->format == IMG_FORMAT_AUTO;
    }
}

static img_status make_recipe(srv_request *request, srv_form *form, img_error *error)
{
    if (img_options_to_recipe(request->options, request->service->params.max_outputs,
                              &request->recipe, error) ||
        srv_request_admit_recipe(request, error) || find_overlays(request, form, error))
        return error->status;
    negotiate(request);
    return IMG_OK;
}

img_status srv_order_finish(srv_request *request, img_error *error)
{
    srv_form form;
    img_span json;
    if (srv_form_read(&form, srv_request_header(request, MHD_HTTP_HEADER_CONTENT_TYPE),
                      request->body, "recipe", srv_order_set, request, error) ||
        srv_form_take(&form, "recipe", &json, error) ||
        (json.size && set_recipe(request, json, error)) || make_recipe(request, &form, error))
        return error->status;
    return srv_form_only_image(&form, &request->file, error);
}

img_status srv_order_finish_bodiless(srv_request *request, img_error *error)
{
    return make_recipe(request, &(srv_form){ 0 }, error);
}
