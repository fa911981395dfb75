#include "server/http/form.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { MAX_FIELD = 64 << 10, MAX_QUOTED = 60 };

typedef struct {
    srv_field_fn *visit;
    void *user;
    img_error *error;
    img_status status;
} field_reader;

static enum MHD_Result read_parameter(void *user, enum MHD_ValueKind kind, const char *name,
                                      const char *value)
{
    field_reader *reader = user;
    (void)kind;
    if (*name || value) /* a stray & leaves neither */
        reader->status = reader->visit(reader->user, name, value, reader->error);
    return reader->status == IMG_OK ? MHD_YES : MHD_NO;
}

img_status srv_read_query(struct MHD_Connection *connection, srv_field_fn *visit, void *user,
                          img_error *error)
{
    field_reader reader = { visit, user, error, IMG_OK };
    MHD_get_connection_values(connection, MHD_GET_ARGUMENT_KIND, read_parameter, &reader);
    return reader.status;
}

static img_status read_field(const field_reader *reader, const srv_part *part)
{
    const img_span name = part->name, value = part->content;
    if (value.size > MAX_FIELD || memchr(value.data, 0, value.size) ||
        memchr(name.data, 0, name.size))
        return img_fail(reader->error, IMG_BAD_OPTION,
                        "the field \"%.*s\" is not short text; the image's part is named \"file\"",
                        (int)IMG_MIN(name.size, MAX_QUOTED), (const char *)name.data);

    char *name_text = strndup((const char *)name.data, name.size);
    char *value_text = strndup((const char *)value.data, value.size);
    const img_status status =
        name_text && value_text ? reader->visit(reader->user, name_text, value_text, reader->error)
                                : img_fail_no_memory(reader->error);
    free(name_text);
    free(value_text);
    return status;
}

static bool has_name(const srv_part *part, const char *name)
{
    return part->name.size == strlen(name) &&
           strncasecmp((const char *)part->name.data, name, part->name.size) == 0;
}

static bool is_named_image(const srv_part *part)
{
    return has_name(part, "file") || has_name(part, "image");
}

static img_status read_parts(srv_form *form, srv_multipart *parts, const char *kept,
                             const field_reader *fields)
{
    while (!parts->finished) {
        srv_part part;
        if (srv_multipart_next(parts, &part, fields->error))
            return fields->error->status;
        if (!part.is_file && !is_named_image(&part) && !(kept && has_name(&part, kept))) {
            if (read_field(fields, &part))
                return fields->error->status;
        } else if (part.content.size || !part.unchosen) {
            form->files[form->count++] = (srv_form_file){ .part = part };
        }
    }
    return IMG_OK;
}

img_status srv_form_read(srv_form *form, const char *content_type, img_span body, const char *kept,
                         srv_field_fn *visit, void *user, img_error *error)
{
    form->count = 0;
    form->whole = (img_span){ 0 };
    if (!body.size)
        return img_fail(
            error, IMG_EMPTY,
            "the body is empty; send the image in it, as curl --data-binary @FILE does");
    if (!srv_is_multipart(content_type, body)) {
        form->whole = body;
        return IMG_OK;
    }

    srv_multipart parts;
    const img_status status = srv_multipart_open(&parts, content_type, body, error);
    const field_reader fields = { visit, user, error, IMG_OK };
    return status == IMG_OK ? read_parts(form, &parts, kept, &fields) : status;
}

img_status srv_form_take(srv_form *form, const char *name, img_span *out, img_error *error)
{
    *out = (img_span){ 0 };
    for (srv_form_file *file = form->files; file < form->files + form->count; file++) {
        if (!has_name(&file->part, name))
            continue;
        if (out->size)
            return img_fail(error, IMG_BAD_OPTION, "the form has two parts named \"%.*s\"",
                            MAX_QUOTED, name);
        if (!file->part.content.size)
            return img_fail(error, IMG_BAD_OPTION, "the part \"%.*s\" is empty", MAX_QUOTED, name);
        *out = file->part.content;
        file->taken = true;
    }
    return IMG_OK;
}

typedef struct {
    img_span content;
    unsigned count;
} candidates;

img_status srv_form_image(const srv_form *form, img_span *out, img_error *error)
{
    candidates named = { form->whole, form->whole.size > 0 }, others = { 0 };
    for (const srv_form_file *file = form->files; file < form->files + form->count; file++) {
        candidates *kind = is_named_image(&file->part) ? &named : &others;
        if (file->part.content.size && (kind == &named || !file->taken))
            *kind = (candidates){ file->part.content, kind->count + 1 };
    }

    const candidates chosen = named.count ? named : others;
    *out = chosen.content;
    if (!chosen.count)
        return img_fail(error, IMG_EMPTY,
                        "the form has no image; send it as a part named \"file\"");
    if (chosen.count > 1)
        return img_fail(error, IMG_BAD_OPTION,
                        "the form has %u files; send one a request, as a part named \"file\"",
                        chosen.count);
    return IMG_OK;
}

img_status srv_form_only_image(const srv_form *form, img_span *out, img_error *error)
{
    if (srv_form_image(form, out, error))
        return error->status;
    for (const srv_form_file *file = form->files; file < form->files + form->count; file++) {
        const srv_part *part = &file->part;
        if (!file->taken && part->content.size && part->content.data != out->data)
            return img_fail(error, IMG_BAD_OPTION,
                            "nothing uses the file part \"%.*s\"; a request has one image, an "
                            "option is a text field, and overlay=NAME names an overlay's part",
                            (int)IMG_MIN(part->name.size, MAX_QUOTED),
                            (const char *)part->name.data);
    }
    return IMG_OK;
}

img_status srv_read_body(const char *content_type, img_span body, img_span *file,
                         srv_field_fn *visit, void *user, img_error *error)
{
    srv_form form;
    const img_status status = srv_form_read(&form, content_type, body, NULL, visit, user, error);
    return status == IMG_OK ? srv_form_image(&form, file, error) : status;
}
