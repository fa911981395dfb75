/* A call to an image route goes
 *
 *     guards ──> order ──> body, or fetch ──> fetch watermarks ──> probe ──> recipe ──> run
 *
 * and where placeholders are on, a refusal from any of those comes back for one. */
#ifndef SRV_IMAGINARY_INTERNAL_H
#define SRV_IMAGINARY_INTERNAL_H

#include "imaging/codecs/codec.h"
#include "server/imaginary/imaginary.h"
#include "server/imaginary/order.h"
#include "server/imaginary/refusal.h"
#include "server/signature.h"

enum { SRV_IMAGINARY_MAX_FORWARDED = 32 };

typedef struct {
    srv_api api;
    srv_imaginary_settings settings;
    size_t prefix_length;                          /* without a last "/" */
    srv_route routes[SRV_IMAGINARY_OPERATIONS][2]; /* GET, then POST */
    srv_signer *signer;                            /* or NULL */
    double started;

    srv_source_policy files, urls;
    char *allowed; /* the origins, as that policy takes them */
    char *varies;  /* "Accept," and the headers that go to an origin */
    char *forwarded_names;
    const char *forwarded[SRV_IMAGINARY_MAX_FORWARDED];
    size_t forwarded_count;
    img_bytes gray; /* the default placeholder */
} srv_imaginary;

/* A request's `state`. */
typedef struct {
    srv_imaginary_query *query;
    srv_imaginary_operation operation;
    srv_imaginary_order order;
    const char *url; /* of the source, or its path beneath the mount */
    bool local;
    size_t step;       /* the one whose watermark is next */
    srv_reply refusal; /* that a placeholder is being made for */
    bool amended;
} srv_imaginary_call;

static inline const srv_imaginary *srv_imaginary_of(const srv_request *request)
{
    return (const srv_imaginary *)request->api;
}

/* image.c */
void srv_imaginary_prepare(srv_request *);
void srv_imaginary_handle(srv_request *);

/* sources.c */
img_status srv_imaginary_set_up_sources(srv_imaginary *, img_error *);
/* Sets the call's `url`, or refuses a GET that names none. */
bool srv_imaginary_choose_source(srv_request *);
/* Suspends the request, and fetches that. */
void srv_imaginary_fetch_source(srv_request *, void (*fetched)(srv_request *, const srv_source *));

/* pages.c */
void srv_imaginary_get_versions(srv_request *);
void srv_imaginary_get_health(srv_request *);
void srv_imaginary_get_form(srv_request *);
srv_reply srv_imaginary_describe(const img_probe *);

/* placeholder.c */
img_status srv_imaginary_set_up_placeholder(srv_imaginary *, img_error *);
void srv_imaginary_amend(srv_request *);

#endif
