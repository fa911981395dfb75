/* Where images may be fetched from. Plain data, and all off when zero. */
#ifndef SRV_SOURCE_POLICY_H
#define SRV_SOURCE_POLICY_H

#include <stdbool.h>
#include <stddef.h>

/* Public addresses are always allowed, and reserved ones (multicast, unassigned) never. */
typedef enum {
    SRV_ADDRESS_PUBLIC = 0,
    SRV_ADDRESS_LOOPBACK = 1 << 0,
    SRV_ADDRESS_LINK_LOCAL = 1 << 1, /* and the clouds' metadata services */
    SRV_ADDRESS_PRIVATE = 1 << 2,
    SRV_ADDRESS_RESERVED = 1 << 3,
} srv_address_class;

/* For s3://BUCKET/KEY. The endpoint is the operator's own choice, so it may have any address. */
typedef struct {
    bool on;
    bool versions;        /* what follows a "?" in the key is a version's id */
    const char *endpoint; /* "https://HOST[:PORT]"; NULL: Amazon's for the region */
    const char *region;   /* NULL: us-east-1 */
    const char *access_key, *secret_key, *session_token; /* with no keys, requests are unsigned */
} srv_s3;

enum { SRV_DEFAULT_SOURCE_TIMEOUT = 10 };

typedef struct {
    const char *root; /* the folder of local:///PATH */
    bool http;        /* http:// and https:// */
    srv_s3 s3;

    /* Prefixes with commas between, for every scheme and every redirect. NULL allows all. A "*" is
     * any run without "/", in the scheme too. A prefix that ends with a host matches that whole
     * host, on any port. */
    const char *allowed;
    unsigned addresses; /* the classes that are allowed besides public ones */

    size_t max_size; /* an upload's limit applies as well */
    double timeout;  /* seconds, with redirects, without waiting for memory; 0: the default */
    unsigned max_redirects;

    const char *user_agent; /* NULL: imgcl/VERSION */
    const char *ca_file;    /* NULL: the system's certificates */
    const char *proxy;      /* which must then check addresses itself; never the environment's */
} srv_source_policy;

enum { SRV_DEFAULT_MAX_AGE = 3600 };

/* The settings of the native GET route. */
typedef struct {
    srv_source_policy policy; /* whose allow-list is not applied to local files */
    const char *signing_keys; /* with commas between; NULL: URLs need no signature */
    bool has_max_age;         /* otherwise the origin's lifetime, or the default */
    long max_age;
} srv_sources;

/* Fills in what is NULL from the AWS_ variables. Not for when other threads may set any. */
void srv_s3_read_environment(srv_s3 *);

#endif
