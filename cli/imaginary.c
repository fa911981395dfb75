#include "cli/imaginary.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "cli/args.h"
#include "cli/files.h"
#include "cli/runtime.h"
#include "cli/sources.h"
#include "imaging/options/values.h"
#include "server/dialect.h"
#include "server/imaginary/imaginary.h"
#include "server/source/source.h"

enum { DEFAULT_PORT = 8088, REDIRECTS = 10, YEAR = 31556926, DAY = 86400 };

typedef enum {
    ADDRESS,
    PORT,
    PATH_PREFIX,
    CORS,
    KEY,
    DISABLE_ENDPOINTS,
    MAX_RESOLUTION,
    CACHE_TTL,
    MOUNT,
    URL_SOURCE,
    ALLOWED_ORIGINS,
    MAX_SIZE,
    AUTHORIZATION,
    AUTH_FORWARDING,
    FORWARD_HEADERS,
    URL_SIGNATURE,
    SIGNATURE_KEY,
    ENABLE_PLACEHOLDER,
    PLACEHOLDER,
    PLACEHOLDER_STATUS,
    READ_TIMEOUT,
    WRITE_TIMEOUT,
    CPUS,
    RETURN_SIZE,
    GZIP,
    CONCURRENCY,
    BURST,
    MRELEASE,
    LOG_LEVEL,
    CERT_FILE,
    KEY_FILE,
    FLAG_COUNT,
} flag_id;

_Static_assert((int)FLAG_COUNT == CLI_IMAGINARY_FLAGS, "cli_values has a place for each");

#define NO_THROTTLE "there is no rate limit, and imgcl's queue and memory settings bound the load"
#define NO_TLS "imgcl speaks plain HTTP, so put a proxy in front of it for TLS"

static const struct {
    const char *name;
    enum { SWITCH, TEXT, WHOLE, REAL } type;
    double min, max;
    const char *ignored; /* why, if it is */
} flags[FLAG_COUNT] = {
    [ADDRESS] = { "a", .type = TEXT },
    [PORT] = { "p", WHOLE, .max = UINT16_MAX },
    [PATH_PREFIX] = { "path-prefix", .type = TEXT },
    [CORS] = { "cors", .type = SWITCH },
    [KEY] = { "key", .type = TEXT },
    [DISABLE_ENDPOINTS] = { "disable-endpoints", .type = TEXT },
    [MAX_RESOLUTION] = { "max-allowed-resolution", REAL, .max = 1e9 },
    [CACHE_TTL] = { "http-cache-ttl", WHOLE, .min = -1, .max = YEAR },
    [MOUNT] = { "mount", .type = TEXT },
    [URL_SOURCE] = { "enable-url-source", .type = SWITCH },
    [ALLOWED_ORIGINS] = { "allowed-origins", .type = TEXT },
    [MAX_SIZE] = { "max-allowed-size", WHOLE, .max = 1e15 },
    [AUTHORIZATION] = { "authorization", .type = TEXT },
    [AUTH_FORWARDING] = { "enable-auth-forwarding", .type = SWITCH },
    [FORWARD_HEADERS] = { "forward-headers", .type = TEXT },
    [URL_SIGNATURE] = { "enable-url-signature", .type = SWITCH },
    [SIGNATURE_KEY] = { "url-signature-key", .type = TEXT },
    [ENABLE_PLACEHOLDER] = { "enable-placeholder", .type = SWITCH },
    [PLACEHOLDER] = { "placeholder", .type = TEXT },
    [PLACEHOLDER_STATUS] = { "placeholder-status", WHOLE, .max = 599 },
    [READ_TIMEOUT] = { "http-read-timeout", WHOLE, .max = INT32_MAX },
    [WRITE_TIMEOUT] = { "http-write-timeout", WHOLE, .max = INT32_MAX },
    [CPUS] = { "cpus", WHOLE, .max = CLI_MAX_WORKERS },
    [RETURN_SIZE] = { "return-size", .type = SWITCH }, /* which is always on */
    [GZIP] = { "gzip", SWITCH, .ignored = "imaginary ignores it too" },
    [CONCURRENCY] = { "concurrency", TEXT, .ignored = NO_THROTTLE },
    [BURST] = { "burst", TEXT, .ignored = NO_THROTTLE },
    [MRELEASE] = { "mrelease", TEXT, .ignored = "there is no garbage collector" },
    [LOG_LEVEL] = { "log-level", TEXT,
                    .ignored = "every request is logged, or with --no-access-log none" },
    [CERT_FILE] = { "certfile", TEXT, .ignored = NO_TLS },
    [KEY_FILE] = { "keyfile", TEXT, .ignored = NO_TLS },
};

/* Reading the command line */

static flag_id find(const char *spelled)
{
    const char *name = spelled + 1 + (spelled[1] == '-');
    flag_id id = 0;
    while (id < FLAG_COUNT && strcmp(name, flags[id].name) != 0)
        id++;
    return id;
}

bool cli_imaginary_has_flag(const char *spelled)
{
    return find(spelled) < FLAG_COUNT;
}

static img_status set(cli_values *values, flag_id id, const char *spelled, const char *text,
                      img_error *error)
{
    bool on = true;
    double number;
    if (flags[id].type == SWITCH && *text && !srv_read_boolean(img_text_of(text), &on))
        return img_fail(error, IMG_BAD_OPTION, "%s takes true or false, not '%s'", spelled, text);
    if (flags[id].type >= WHOLE &&
        (!img_read_real(img_text_of(text), flags[id].min, flags[id].max, &number) ||
         (flags[id].type == WHOLE && number != floor(number))))
        return img_fail(error, IMG_BAD_OPTION, "%s takes a %snumber from %.0f to %.0f, not '%s'",
                        spelled, flags[id].type == WHOLE ? "whole " : "", flags[id].min,
                        flags[id].max, text);
    values->imaginary[id] = *text && on ? text : NULL;
    return IMG_OK;
}

img_status cli_imaginary_take_flag(cli_values *values, const char *spelled, char *const **words,
                                   img_error *error)
{
    const flag_id id = find(spelled);
    const char *equals = strchr(**words, '=');
    if (equals || flags[id].type == SWITCH)
        return set(values, id, spelled, equals ? equals + 1 : "true", error);
    if (!(*words)[1])
        return img_fail(error, IMG_BAD_OPTION, "%s needs a value", spelled);
    return set(values, id, spelled, *++*words, error);
}

img_status cli_imaginary_check_api(const cli_values *values, img_error *error)
{
    for (flag_id id = 0; values->api != CLI_API_IMAGINARY && id < FLAG_COUNT; id++) {
        if (values->imaginary[id])
            return img_fail(error, IMG_BAD_OPTION,
                            "-%s is a flag of imaginary's, and needs --api imaginary; see --help",
                            flags[id].name);
    }
    return IMG_OK;
}

/* Settling */

static double number_of(const cli_values *values, flag_id id, double otherwise)
{
    const char *text = values->imaginary[id];
    double number;
    return text && img_read_real(img_text_of(text), -INFINITY, INFINITY, &number) ? number
                                                                                  : otherwise;
}

/* As in imaginary, these win over the flags, and a PORT that is no port is ignored. */
static void read_variables(cli_values *values)
{
    const char *port = getenv("PORT"), *key = getenv("URL_SIGNATURE_KEY");
    long number;
    if (port && img_read_whole(img_text_of(port), 1, UINT16_MAX, &number))
        values->imaginary[PORT] = port;
    if (key && *key)
        values->imaginary[SIGNATURE_KEY] = key;
}

/* Call before the key becomes the token. Callers have that key, and it holds them to nothing. */
static void warn_of_flags(const cli_values *values)
{
    for (flag_id id = 0; id < FLAG_COUNT; id++) {
        if (!values->imaginary[id])
            continue;
        if (flags[id].ignored)
            cli_warn(values, "-%s is ignored: %s", flags[id].name, flags[id].ignored);
        if ((id == URL_SIGNATURE || id == DISABLE_ENDPOINTS) && !values->token)
            cli_warn(values, "-%s does not guard the routes under /v1/; set IMGCL_TOKEN for those",
                     flags[id].name);
    }
}

/* imaginary has one time for reading and one for writing, of which 0 is no limit. */
static double timeout_of(const cli_values *values)
{
    const double read = number_of(values, READ_TIMEOUT, SRV_DEFAULT_TIMEOUT);
    const double write = number_of(values, WRITE_TIMEOUT, SRV_DEFAULT_TIMEOUT);
    return read && write ? fmin(fmax(read, write), DAY) : DAY;
}

static img_status suggest_settings(cli_dialect *dialect, cli_values *values, img_error *error)
{
    const char *host = values->imaginary[ADDRESS] ? values->imaginary[ADDRESS] : "";
    const bool bare_ipv6 = strchr(host, ':') && *host != '[';
    if (asprintf(&dialect->listen, bare_ipv6 ? "[%s]:%.0f" : "%s:%.0f", host,
                 number_of(values, PORT, DEFAULT_PORT)) < 0) {
        dialect->listen = NULL;
        return img_fail_no_memory(error);
    }
    const double pixels = ceil(number_of(values, MAX_RESOLUTION, 0) * 1e6);
    if (!values->listen)
        values->listen = dialect->listen;
    /* Or the native routes would be a way round the key. */
    if (!values->token)
        values->token = values->imaginary[KEY];
    if (!values->cors_origin && values->imaginary[CORS])
        values->cors_origin = "*";
    if (!values->max_pixels && pixels > IMG_DEFAULT_MAX_PIXELS)
        values->max_pixels = (uint64_t)pixels;
    if (!values->workers)
        values->workers = (uint64_t)number_of(values, CPUS, 0);
    if (values->timeout == 0)
        values->timeout = timeout_of(values);
    return IMG_OK;
}

static img_status read_policy(const cli_values *values, srv_source_policy *out, img_error *error)
{
    srv_sources native;
    if (cli_sources_read(values, &native, error))
        return error->status;
    *out = native.policy;
    out->addresses |= SRV_ADDRESS_PRIVATE;
    if (!values->source_allow)
        out->allowed = NULL;
    if (!values->source_max_redirects)
        out->max_redirects = REDIRECTS;
    if (!out->max_size)
        out->max_size = (size_t)number_of(values, MAX_SIZE, 0);
    if (out->timeout == 0) /* imaginary has none of its own, and the refusal should be ours */
        out->timeout = 0.9 * values->timeout;
    if (!out->user_agent)
        out->user_agent = "imaginary/" SRV_IMAGINARY_VERSION;
    return values->imaginary[URL_SOURCE] ? srv_source_check_network(error) : IMG_OK;
}

static srv_imaginary_settings settings_of(const cli_values *values)
{
    const char *const *given = values->imaginary;
    const char *key = given[SIGNATURE_KEY] ? given[SIGNATURE_KEY] : "";
    const double ttl = number_of(values, CACHE_TTL, -1);
    return (srv_imaginary_settings){
        .path_prefix = given[PATH_PREFIX],
        .key = given[KEY],
        .signature_key = given[URL_SIGNATURE] ? key : NULL,
        .disabled_endpoints = given[DISABLE_ENDPOINTS],
        .max_megapixels = number_of(values, MAX_RESOLUTION, 0),
        .cache_headers = ttl >= 0,
        .cache_ttl = (unsigned)fmax(ttl, 0),
        .mount = given[MOUNT],
        .url_source = given[URL_SOURCE],
        .allowed_origins = given[ALLOWED_ORIGINS],
        .authorization = given[AUTHORIZATION],
        .forward_headers = given[FORWARD_HEADERS],
        .forwards_authorization = given[AUTH_FORWARDING],
        .placeholder = given[ENABLE_PLACEHOLDER] || given[PLACEHOLDER],
        .placeholder_status = (unsigned)number_of(values, PLACEHOLDER_STATUS, 0),
    };
}

img_status cli_imaginary_open(cli_dialect *dialect, cli_values *values, img_error *error)
{
    read_variables(values);
    warn_of_flags(values);
    srv_imaginary_settings settings = settings_of(values);
    const char *placeholder = values->imaginary[PLACEHOLDER];
    if (suggest_settings(dialect, values, error) || read_policy(values, &settings.sources, error))
        return error->status;
    if (placeholder &&
        cli_read_image(placeholder, cli_memory_budget(values), &dialect->file, error))
        return img_blame(error, "-placeholder");
    settings.placeholder_file = (img_span){ dialect->file.data, dialect->file.size };
    dialect->destroy = srv_imaginary_destroy;
    return srv_imaginary_create(&dialect->api, &settings, error);
}
