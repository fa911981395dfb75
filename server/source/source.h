/* Gets the file that a URL names: local:///PATH, http://, https:// or s3://BUCKET/KEY. A PATH or a
 * KEY is taken as it stands, and never percent-decoded. */
#ifndef SRV_SOURCE_H
#define SRV_SOURCE_H

#include "server/request.h"
#include "server/source/failure.h"
#include "server/source/policy.h"

enum { SRV_SOURCE_HEADER_SIZE = 256 };

/* It lasts, with its bytes, until the request is resumed with a reply. */
typedef struct {
    srv_source_failure failure;
    srv_problem problem; /* the failure, as the native route tells it */
    unsigned status;     /* without a failure 200, or 304 and no file if a condition was sent */
    img_span file;
    /* The origin's headers, or "". A local file has the first two. */
    char etag[SRV_SOURCE_HEADER_SIZE], last_modified[SRV_SOURCE_HEADER_SIZE];
    char cache_control[SRV_SOURCE_HEADER_SIZE], expires[SRV_SOURCE_HEADER_SIZE];
    char content_type[SRV_SOURCE_HEADER_SIZE], content_encoding[SRV_SOURCE_HEADER_SIZE];
    char age[SRV_SOURCE_HEADER_SIZE];
} srv_source;

typedef struct {
    const char *name, *value; /* left out if the value is NULL, empty or has a line break */
} srv_header;

/* All is copied, except the policy's strings. */
typedef struct {
    const srv_source_policy *policy;
    const char *url;
    /* If-None-Match and If-Modified-Since work for every scheme. Others go only to an HTTP URL's
     * own origin, and not where that redirects. */
    const srv_header *headers;
    size_t header_count;
} srv_fetch_params;

/* For a suspended request, from any thread. It ends in the callback, which must be quick, may run
 * inside this call, and goes on or replies and resumes; or else, if the request is abandoned or
 * malloc fails, it fails the request and resumes it itself. A request that holds a file already
 * never waits for memory, and gets SRV_SOURCE_BUSY. */
void srv_fetch(srv_request *, const srv_fetch_params *,
               void (*fetched)(srv_request *, const srv_source *));

/* A 200 with the source's own bytes. The reply takes the source, which lasts as long as it does. */
srv_reply srv_source_reply(srv_request *, const srv_source *, const char *media_type);

/* What srv_fetch would say of the URL before it touched anything: OK, BAD_URL or NOT_ALLOWED. */
srv_source_failure srv_source_check(const srv_source_policy *, const char *url);

/* Blocks, and needs no server or engine: for start-up. Free the data. */
img_status srv_source_load(const srv_source_policy *, const char *url, img_bytes *out, img_error *);

/* Loads libcurl, to tell at start-up if HTTP and S3 could never work. */
img_status srv_source_check_network(img_error *);

void srv_sources_clear(srv_request *); /* for request.c */

#endif
