/* What a request holds: named values in its query and its form, and its files. */
#ifndef SRV_FORM_H
#define SRV_FORM_H

#include <microhttpd.h>

#include "server/http/multipart.h"

/* `value` is NULL for a bare name. The first error ends the reading. */
typedef img_status srv_field_fn(void *user, const char *name, const char *value, img_error *);

img_status srv_read_query(struct MHD_Connection *, srv_field_fn *, void *user, img_error *);

typedef struct {
    srv_part part;
    bool taken;
} srv_form_file;

/* The files of a body, which it borrows. */
typedef struct {
    img_span whole; /* the body, if it is not multipart */
    srv_form_file files[SRV_MAX_PARTS];
    unsigned count;
} srv_form;

/* Visits the fields and lists the files. A field named `kept`, which may be NULL, counts as one. */
img_status srv_form_read(srv_form *, const char *content_type, img_span body, const char *kept,
                         srv_field_fn *, void *user, img_error *);

/* The file of that name, or an empty span. */
img_status srv_form_take(srv_form *, const char *name, img_span *out, img_error *);

/* The whole body, or the part named "file" or "image", or the only file that was not taken. */
img_status srv_form_image(const srv_form *, img_span *out, img_error *);

/* The same, but refuses a file that is neither the image nor taken. */
img_status srv_form_only_image(const srv_form *, img_span *out, img_error *);

/* For a body that holds fields and the image. Other files are ignored. */
img_status srv_read_body(const char *content_type, img_span body, img_span *file, srv_field_fn *,
                         void *user, img_error *);

#endif
