/* The IMGPROXY_ variables, read once. */
#ifndef SRV_IMGPROXY_SETTINGS_H
#define SRV_IMGPROXY_SETTINGS_H

#include "imaging/error.h"
#include "server/imgproxy/order.h"
#include "server/signature.h"
#include "server/source/policy.h"

enum { SRV_IMGPROXY_MAX_BUSTER = 64 };

typedef struct {
    srv_signer *signer;
    img_bytes salt;
} srv_imgproxy_key;

/* One allocation, at `name`. */
typedef struct {
    char *name;
    const char *options; /* with slashes between */
} srv_imgproxy_preset;

typedef struct {
    img_bytes file; /* empty: none */
    img_size size;  /* as it is shown */
} srv_imgproxy_picture;

/* Those that the server around the dialect must honour. NULL or 0 where they are not set. */
typedef struct {
    char bind[300]; /* always set */
    const char *timeout, *allow_origin, *log_format;
    double workers, queue;
} srv_imgproxy_hosting;

/* Texts are borrowed from the environment, and NULL where it has none. Lists have commas. */
/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): there is one, grouped by topic */
typedef struct {
    srv_imgproxy_hosting hosting;
    const char *prefix, *health_path, *secret;

    srv_imgproxy_key *keys;
    size_t key_count;
    double signature_size;
    const char *trusted_signatures;

    srv_imgproxy_order defaults;
    srv_imgproxy_preset *presets;
    size_t preset_count;
    char separator;
    const char *allowed_options;
    bool only_presets, allow_limits, client_hints;

    srv_source_policy sources;
    const char *base_url, *replacements, *allowed_buckets, *denied_buckets;
    bool base64_has_filename;

    img_format preferred[SRV_IMGPROXY_FORMAT_COUNT]; /* ended by a 0; at least one */
    bool auto_webp, auto_avif, enforce_webp, enforce_avif, linear;
    double quality, webp_effort, avif_speed;

    srv_imgproxy_picture watermark, fallback;
    double watermark_opacity, fallback_status, fallback_ttl;

    double ttl;
    const char *etag_buster;
    bool use_etag, use_last_modified, pass_cache_control, canonical, debug_headers, tell_causes;

    const char **ignored; /* "NAME=VALUE" for each variable that has no effect */
    size_t ignored_count;
} srv_imgproxy_settings;

/* `environment` is like `environ`, and is borrowed. A mistake is IMG_BAD_OPTION, and names the
 * variable. Loads the watermark and the fallback image, so it may block. Clear it whatever happens.
 */
img_status srv_imgproxy_settings_read(srv_imgproxy_settings *, char *const *environment,
                                      img_error *);
void srv_imgproxy_settings_clear(srv_imgproxy_settings *);

#endif
