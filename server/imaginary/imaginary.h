/* The routes of h2non/imaginary, as a dialect of the server. */
#ifndef SRV_IMAGINARY_H
#define SRV_IMAGINARY_H

#include "server/request.h"
#include "server/source/policy.h"

#define SRV_IMAGINARY_VERSION "1.2.4" /* its last release */

/* Its flags. Zero and NULL are their defaults, and pointers are borrowed until it is destroyed. */
typedef struct {
    const char *path_prefix;
    const char *key, *signature_key;
    const char *disabled_endpoints; /* with commas between, as are the other lists */
    double max_megapixels;
    bool cache_headers;
    unsigned cache_ttl;

    const char *mount;
    bool url_source;
    const char *allowed_origins;
    const char *authorization, *forward_headers;
    bool forwards_authorization;
    srv_source_policy sources; /* limits and addresses. The flags above say what is on */

    bool placeholder;
    img_span placeholder_file; /* empty: plain grey */
    unsigned placeholder_status;
} srv_imaginary_settings;

img_status srv_imaginary_create(srv_api **out, const srv_imaginary_settings *, img_error *);
void srv_imaginary_destroy(srv_api *); /* which may be NULL */

#endif
