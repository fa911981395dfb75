#include "server/imgproxy/settings.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "server/imgproxy/assets.h"
#include "server/imgproxy/options.h"
#include "server/imgproxy/recipe.h"

#define ANY SRV_ARGUMENT_MAX

static const srv_imgproxy_settings DEFAULTS = {
    .signature_size = SRV_DIGEST_SIZE,
    .separator = ':',
    .sources = { .http = true, .timeout = 5, .s3.versions = true },
    .preferred = { IMG_JPEG, IMG_PNG, IMG_GIF },
    .quality = 80,
    .webp_effort = 4,
    .avif_speed = 8,
    .watermark_opacity = 1,
    .fallback_status = 200,
    .ttl = 31536000,
    .use_etag = true,
    .use_last_modified = true,
};

/* Such variables name a store of more settings. Going on without its keys would serve anyone. */
static void refuse_stores(srv_variables *all)
{
    static const char *const stores[] = { "ENV_LOCAL_FILE_PATH", "ENV_AWS_SECRET_ID",
                                          "ENV_AWS_SSM_PARAMETERS_PATH", "ENV_GCP_SECRET_ID" };
    for (size_t i = 0; i < IMG_COUNT(stores); i++) {
        if (srv_variable_text(all, stores[i]))
            srv_variable_refuse(all, stores[i],
                                "names settings that imgcl cannot load; put them in the "
                                "environment itself");
    }
}

static void read_server(srv_imgproxy_settings *settings, srv_variables *all)
{
    srv_imgproxy_hosting *hosting = &settings->hosting;
    const char *bind = srv_variable_text(all, "BIND");
    snprintf(hosting->bind, sizeof hosting->bind, "%s%s", bind ? "" : ":", bind ? bind : all->port);
    hosting->timeout = srv_variable_text(all, "TIMEOUT");
    hosting->allow_origin = srv_variable_text(all, "ALLOW_ORIGIN");
    hosting->log_format = srv_variable_text(all, "LOG_FORMAT");
    srv_variable_whole(all, "CONCURRENCY", 1, ANY, &hosting->workers);
    srv_variable_whole(all, "WORKERS", 1, ANY, &hosting->workers);
    srv_variable_whole(all, "REQUESTS_QUEUE_SIZE", 0, ANY, &hosting->queue);

    settings->secret = srv_variable_text(all, "SECRET");
    settings->health_path = srv_variable_text(all, "HEALTH_CHECK_PATH");
    settings->prefix = srv_variable_text(all, "PATH_PREFIX");
    if (settings->prefix && srv_prefix_is_native(settings->prefix))
        srv_variable_refuse(all, "PATH_PREFIX", "cannot start with /v1, which is imgcl's own");
}

static void read_grammar(srv_imgproxy_settings *settings, srv_variables *all)
{
    srv_imgproxy_read_keys(settings, all);
    srv_variable_whole(all, "SIGNATURE_SIZE", 1, SRV_DIGEST_SIZE, &settings->signature_size);
    settings->trusted_signatures = srv_variable_text(all, "TRUSTED_SIGNATURES");
    settings->allowed_options = srv_variable_text(all, "ALLOWED_PROCESSING_OPTIONS");
    srv_variable_character(all, "ARGUMENTS_SEPARATOR", &settings->separator);
    srv_variable_boolean(all, "ONLY_PRESETS", &settings->only_presets);
    srv_variable_boolean(all, "ALLOW_SECURITY_OPTIONS", &settings->allow_limits);
    srv_variable_boolean(all, "ENABLE_CLIENT_HINTS", &settings->client_hints);
    srv_variable_boolean(all, "BASE64_URL_INCLUDES_FILENAME", &settings->base64_has_filename);
    settings->base_url = srv_variable_text(all, "BASE_URL");
    settings->replacements = srv_variable_text(all, "URL_REPLACEMENTS");
    const char *rules = settings->replacements;
    for (srv_arguments list = srv_arguments_of(img_text_of(rules ? rules : ""), ';'); list.more;) {
        const img_text rule = srv_arguments_take(&list);
        if (rule.size && !memchr(rule.data, '=', rule.size))
            srv_variable_refuse(all, "URL_REPLACEMENTS", "takes PATTERN=REPLACEMENT;...");
    }
}

static unsigned read_address_class(srv_variables *all, const char *name, unsigned class, bool on)
{
    srv_variable_boolean(all, name, &on);
    return on ? class : 0;
}

static void read_sources(srv_imgproxy_settings *settings, srv_variables *all)
{
    srv_source_policy *policy = &settings->sources;
    struct stat status;
    policy->root = srv_variable_text(all, "LOCAL_FILESYSTEM_ROOT");
    if (policy->root && (stat(policy->root, &status) != 0 || !S_ISDIR(status.st_mode)))
        srv_variable_refuse(all, "LOCAL_FILESYSTEM_ROOT", "is no folder: %.200s", policy->root);
    policy->allowed = srv_variable_text(all, "ALLOWED_SOURCES");
    policy->user_agent = srv_variable_text(all, "USER_AGENT");
    policy->addresses =
        read_address_class(all, "ALLOW_LOOPBACK_SOURCE_ADDRESSES", SRV_ADDRESS_LOOPBACK, false) |
        read_address_class(all, "ALLOW_LINK_LOCAL_SOURCE_ADDRESSES", SRV_ADDRESS_LINK_LOCAL,
                           false) |
        read_address_class(all, "ALLOW_PRIVATE_SOURCE_ADDRESSES", SRV_ADDRESS_PRIVATE, true);
    srv_variable_real(all, "DOWNLOAD_TIMEOUT", 0.001, 86400, &policy->timeout);
    double redirects = 10;
    srv_variable_whole(all, "MAX_REDIRECTS", 0, 1000, &redirects);
    policy->max_redirects = (unsigned)redirects;

    srv_variable_boolean(all, "USE_S3", &policy->s3.on);
    policy->s3.region = srv_variable_text(all, "S3_REGION");
    policy->s3.endpoint = srv_variable_text(all, "S3_ENDPOINT");
    settings->allowed_buckets = srv_variable_text(all, "S3_ALLOWED_BUCKETS");
    settings->denied_buckets = srv_variable_text(all, "S3_DENIED_BUCKETS");
    srv_s3_read_environment(&policy->s3);
}

/* Each item of the variable's list is one use of the option. */
static void read_as_option(srv_imgproxy_order *order, srv_variables *all, const char *name,
                           const char *option_name)
{
    const srv_imgproxy_option *option = srv_imgproxy_option_find(img_text_of(option_name), false);
    const char *text = srv_variable_text(all, name);
    for (img_text rest = img_text_of(text ? text : ""); rest.size;) {
        const img_text item = img_list_take(&rest);
        if (!srv_imgproxy_option_apply(option, srv_arguments_of(item, '='), order))
            srv_variable_refuse(all, name, "takes %s, not '%.60s'", option->takes, text);
    }
}

static void read_defaults(srv_imgproxy_order *order, srv_variables *all)
{
    srv_variable_boolean(all, "AUTO_ROTATE", &order->auto_rotate);
    srv_variable_boolean(all, "STRIP_METADATA", &order->strip_metadata);
    srv_variable_boolean(all, "KEEP_COPYRIGHT", &order->keep_copyright);
    srv_variable_boolean(all, "STRIP_COLOR_PROFILE", &order->strip_profile);
    srv_variable_boolean(all, "RETURN_ATTACHMENT", &order->attachment);
    read_as_option(order, all, "SKIP_PROCESSING_FORMATS", "skip_processing");
    read_as_option(order, all, "FORMAT_QUALITY", "format_quality");
    read_as_option(order, all, "WEBP_COMPRESSION", "webp_options");
    read_as_option(order, all, "AVIF_SUBSAMPLE", "avif_options");

    srv_imgproxy_encoders *encoders = &order->encoders;
    srv_variable_boolean(all, "JPEG_PROGRESSIVE", &encoders->jpeg_progressive);
    srv_variable_boolean(all, "JPEG_NO_SUBSAMPLE", &encoders->jpeg_no_subsample);
    srv_variable_boolean(all, "PNG_INTERLACED", &encoders->png_interlaced);
    srv_variable_boolean(all, "PNG_QUANTIZE", &encoders->png_quantize);
    srv_variable_whole(all, "PNG_QUANTIZATION_COLORS", 2, 256, &encoders->png_colors);

    srv_imgproxy_limits *limits = &order->limits;
    read_as_option(order, all, "MAX_SRC_RESOLUTION", "max_src_resolution");
    srv_variable_whole(all, "MAX_SRC_FILE_SIZE", 0, ANY, &limits->file_bytes);
    srv_variable_whole(all, "MAX_ANIMATION_FRAMES", 1, ANY, &limits->frames);
    srv_variable_real(all, "MAX_ANIMATION_FRAME_RESOLUTION", 0, ANY, &limits->frame_megapixels);
    srv_variable_whole(all, "MAX_RESULT_DIMENSION", 0, ANY, &limits->result_side);
}

/* As in imgproxy, those that cannot be written are left out. */
static void read_preferred(srv_imgproxy_settings *settings, srv_variables *all)
{
    const char *text = srv_variable_text(all, "PREFERRED_FORMATS");
    if (!text)
        return;
    unsigned seen = 0, count = 0;
    bool wrong = false;
    for (img_text rest = img_text_of(text); rest.size;) {
        srv_arguments item = srv_arguments_of(img_list_take(&rest), '\0');
        unsigned format = 0;
        srv_arguments_format(&item, &format);
        wrong |= item.wrong;
        if (srv_imgproxy_is_written(format) && !(seen >> format & 1))
            settings->preferred[count++] = format;
        seen |= 1U << format;
    }
    settings->preferred[count] = 0;
    if (wrong || !count)
        srv_variable_refuse(all, "PREFERRED_FORMATS",
                            "takes formats, of which imgcl must write one, not '%.60s'", text);
}

static void read_output(srv_imgproxy_settings *settings, srv_variables *all)
{
    read_preferred(settings, all);
    if (srv_imgproxy_is_written(IMG_WEBP)) {
        srv_variable_boolean(all, "ENABLE_WEBP_DETECTION", &settings->auto_webp);
        srv_variable_boolean(all, "AUTO_WEBP", &settings->auto_webp);
        srv_variable_boolean(all, "ENFORCE_WEBP", &settings->enforce_webp);
        srv_variable_whole(all, "WEBP_EFFORT", 0, 6, &settings->webp_effort);
    }
    if (srv_imgproxy_is_written(IMG_AVIF)) {
        srv_variable_boolean(all, "ENABLE_AVIF_DETECTION", &settings->auto_avif);
        srv_variable_boolean(all, "AUTO_AVIF", &settings->auto_avif);
        srv_variable_boolean(all, "ENFORCE_AVIF", &settings->enforce_avif);
        srv_variable_whole(all, "AVIF_SPEED", 0, 9, &settings->avif_speed);
    }
    srv_variable_whole(all, "QUALITY", 1, 100, &settings->quality);
    srv_variable_boolean(all, "USE_LINEAR_COLORSPACE", &settings->linear);
    srv_variable_real(all, "WATERMARK_OPACITY", 0, 1, &settings->watermark_opacity);
}

static void read_headers(srv_imgproxy_settings *settings, srv_variables *all)
{
    srv_variable_whole(all, "TTL", 0, ANY, &settings->ttl);
    srv_variable_boolean(all, "CACHE_CONTROL_PASSTHROUGH", &settings->pass_cache_control);
    srv_variable_boolean(all, "USE_ETAG", &settings->use_etag);
    srv_variable_boolean(all, "USE_LAST_MODIFIED", &settings->use_last_modified);
    const char *buster = settings->etag_buster = srv_variable_text(all, "ETAG_BUSTER");
    if (buster && (strlen(buster) > SRV_IMGPROXY_MAX_BUSTER || strpbrk(buster, "\"\r\n")))
        srv_variable_refuse(all, "ETAG_BUSTER", "takes up to %d characters, and no quotes",
                            SRV_IMGPROXY_MAX_BUSTER);
    srv_variable_boolean(all, "SET_CANONICAL_HEADER", &settings->canonical);
    srv_variable_boolean(all, "ENABLE_DEBUG_HEADERS", &settings->debug_headers);
    srv_variable_boolean(all, "DEVELOPMENT_ERRORS_MODE", &settings->tell_causes);
    srv_variable_whole(all, "FALLBACK_IMAGE_TTL", 0, ANY, &settings->fallback_ttl);
    srv_variable_whole(all, "FALLBACK_IMAGE_HTTP_CODE", 0, 599, &settings->fallback_status);
    if (settings->fallback_status && settings->fallback_status < 200)
        srv_variable_refuse(all, "FALLBACK_IMAGE_HTTP_CODE", "takes 0, or a status from 200");
}

img_status srv_imgproxy_settings_read(srv_imgproxy_settings *settings, char *const *environment,
                                      img_error *error)
{
    *settings = DEFAULTS;
    settings->defaults = SRV_IMGPROXY_ORDER_DEFAULTS;
    srv_variables all = srv_variables_of(environment);
    refuse_stores(&all);
    read_server(settings, &all);
    read_grammar(settings, &all);
    read_sources(settings, &all);
    read_defaults(&settings->defaults, &all);
    read_output(settings, &all);
    read_headers(settings, &all);
    srv_imgproxy_read_presets(settings, &all);
    srv_imgproxy_read_picture(&settings->watermark, "WATERMARK", &settings->sources, &all);
    srv_imgproxy_read_picture(&settings->fallback, "FALLBACK_IMAGE", &settings->sources, &all);
    settings->ignored = all.unread;
    settings->ignored_count = all.count;
    *error = all.error;
    return error->status;
}

void srv_imgproxy_settings_clear(srv_imgproxy_settings *settings)
{
    for (size_t i = 0; i < settings->key_count; i++) {
        srv_signer_destroy(&settings->keys[i].signer);
        free(settings->keys[i].salt.data);
    }
    for (size_t i = 0; i < settings->preset_count; i++)
        free(settings->presets[i].name);
    free(settings->keys);
    free(settings->presets);
    free(settings->watermark.file.data);
    free(settings->fallback.file.data);
    free(settings->ignored);
    *settings = (srv_imgproxy_settings){ 0 };
}
