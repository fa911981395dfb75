#include "cli/sources.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "cli/runtime.h"
#include "imaging/options/values.h"
#include "server/source/keyring.h"
#include "server/source/source.h"

enum { DEFAULT_REDIRECTS = 5, MOST_REDIRECTS = 50 };

static bool has_scheme(img_text text, const char *scheme)
{
    return text.size >= strlen(scheme) && strncasecmp(text.data, scheme, strlen(scheme)) == 0;
}

static bool is_http(img_text text)
{
    return has_scheme(text, "http://") || has_scheme(text, "https://");
}

/* Each prefix must spell its scheme, so that none opens the buckets by the way. */
static img_status read_allowed(const char *text, srv_source_policy *policy, img_error *error)
{
    policy->allowed = !text ? "" : strcmp(text, "*") == 0 ? "http://,https://" : text;
    for (img_text rest = img_text_of(policy->allowed); rest.size;) {
        const img_text prefix = img_list_take(&rest);
        if (is_http(prefix))
            policy->http = true;
        else if (has_scheme(prefix, "s3://"))
            policy->s3.on = true;
        else
            return img_fail(error, IMG_BAD_OPTION,
                            "source-allow takes prefixes that start with https://, http:// or "
                            "s3://, or * alone, not '%.*s'",
                            (int)prefix.size, prefix.data);
    }
    return IMG_OK;
}

static img_status read_addresses(const char *text, unsigned *out, img_error *error)
{
    static const img_word classes[] = { { "public", SRV_ADDRESS_PUBLIC },
                                        { "private", SRV_ADDRESS_PRIVATE },
                                        { "loopback", SRV_ADDRESS_LOOPBACK },
                                        { "linklocal", SRV_ADDRESS_LINK_LOCAL },
                                        { NULL, 0 } };
    for (img_text rest = img_text_of(text ? text : ""); rest.size;) {
        unsigned kind;
        if (!img_read_word(img_list_take(&rest), classes, &kind))
            return img_fail(error, IMG_BAD_OPTION,
                            "source-addresses takes any of private, loopback and link-local, with "
                            "commas between, not '%s'",
                            text);
        *out |= kind;
    }
    return IMG_OK;
}

/* For the settings where 0 means 0, and not the default. */
static img_status read_count(const char *setting, const char *text, long most, long *out,
                             img_error *error)
{
    return !text || img_read_whole(img_text_of(text), 0, most, out)
               ? IMG_OK
               : img_fail(error, IMG_BAD_OPTION, "%s takes a whole number from 0 to %ld, not '%s'",
                          setting, most, text);
}

static img_status check_path(const char *setting, const char *path, int flags, img_error *error)
{
    if (!path)
        return IMG_OK;
    const int fd = open(path, flags | O_CLOEXEC);
    if (fd < 0)
        return img_fail(error, IMG_BAD_OPTION, "%s %s: %s", setting, path, strerror(errno));
    close(fd);
    return IMG_OK;
}

static img_status check_s3(srv_s3 *s3, img_error *error)
{
    if (!s3->on)
        return IMG_OK;
    srv_s3_read_environment(s3);
    if (s3->endpoint && !is_http(img_text_of(s3->endpoint)))
        return img_fail(error, IMG_BAD_OPTION, "s3-endpoint takes https://HOST[:PORT], not '%s'",
                        s3->endpoint);
    if (!s3->access_key != !s3->secret_key)
        return img_fail(error, IMG_BAD_OPTION,
                        "set both AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or neither");
    return IMG_OK;
}

static img_status check_keys(const char *keys, img_error *error)
{
    srv_keyring *ring = NULL;
    const img_status status = keys ? srv_keyring_create(&ring, keys, error) : IMG_OK;
    srv_keyring_destroy(&ring);
    return status;
}

static img_status check_cache(const cli_values *values, img_error *error)
{
    const size_t memory = cli_memory_budget(values);
    return values->result_cache <= memory - memory / 4
               ? IMG_OK
               : img_fail(error, IMG_BAD_OPTION,
                          "result-cache comes out of memory, which is %zu MiB, and may take three "
                          "quarters of it at most; lower result-cache, or raise memory",
                          memory >> 20);
}

img_status cli_sources_read(const cli_values *values, srv_sources *out, img_error *error)
{
    long redirects = DEFAULT_REDIRECTS;
    *out = (srv_sources){
        .policy = { .root = values->source_root,
                    .s3 = { .endpoint = values->s3_endpoint, .region = values->s3_region },
                    .max_size = values->source_max_size,
                    .timeout = values->source_timeout,
                    .user_agent = values->source_user_agent,
                    .ca_file = values->source_ca_file,
                    .proxy = values->source_proxy },
        .signing_keys = values->signing_keys,
        .has_max_age = values->max_age,
    };
    srv_source_policy *policy = &out->policy;
    if (read_allowed(values->source_allow, policy, error) ||
        read_addresses(values->source_addresses, &policy->addresses, error) ||
        read_count("source-max-redirects", values->source_max_redirects, MOST_REDIRECTS, &redirects,
                   error) ||
        read_count("max-age", values->max_age, INT32_MAX, &out->max_age, error) ||
        check_path("source-root", policy->root, O_PATH | O_DIRECTORY, error) ||
        check_path("source-ca-file", policy->ca_file, O_RDONLY, error) ||
        check_s3(&policy->s3, error) || check_keys(out->signing_keys, error) ||
        check_cache(values, error))
        return error->status;
    policy->max_redirects = (unsigned)redirects;
    return policy->http || policy->s3.on ? srv_source_check_network(error) : IMG_OK;
}
