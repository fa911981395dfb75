#include "cli/flags.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "imaging/options/values.h"

#define DIGITS "0123456789"
#define FIELD(kind, field) .type = (kind), .offset = offsetof(cli_values, field)
#define WORDS(...) .words = ((const char *const[]){ __VA_ARGS__, NULL })

static const cli_flag flags[] = {
    { "output", "A file, -, a folder ending in /, or a pattern", CLI_CONVERT,
      FIELD(CLI_TEXT, output), "OUTPUT", .letter = 'o', .once = true },
    { "output", "The .npy file to write, or -", CLI_MATMUL, FIELD(CLI_TEXT, output), "FILE",
      .letter = 'o' },
    { "files-from", "More inputs, one a line or ended by NULs; - is standard input", CLI_CONVERT,
      FIELD(CLI_TEXT, files_from), "LIST", .once = true },
    { "shard", "Convert only share I of N, from 0, of the inputs: one for each machine",
      CLI_CONVERT, FIELD(CLI_SHARD, shard), "I/N" },
    { "skip-existing", "Resume: leave the results that exist, and make the rest", CLI_CONVERT,
      FIELD(CLI_SWITCH, skip_existing) },
    { "report", "Write a line of JSON for each input; - is standard output", CLI_CONVERT,
      FIELD(CLI_TEXT, report), "FILE" },
    { "recipe", "Steps and named outputs, in JSON. Options replace its outputs' own",
      CLI_TAKES_OPTIONS, FIELD(CLI_TEXT, recipe), "FILE", .once = true },
    { "preset", "A recipe from the presets setting's file", CLI_TAKES_OPTIONS,
      FIELD(CLI_TEXT, preset), "NAME", .once = true },
    { "with", "Also work out any of blurhash, thumbhash and color, which takes a device", CLI_INFO,
      FIELD(CLI_TEXT, with), "LIST", .once = true },
    { "seconds", "How long to measure (default 5)", CLI_BENCH, FIELD(CLI_SECONDS, seconds), "N" },
    { "concurrency", "Images in flight (default: enough to keep the machine busy)", CLI_BENCH,
      FIELD(CLI_NUMBER, concurrency), "N", .max = CLI_MAX_OPEN / 2 },
    { "kernels", "Time each kernel, transfer and host job, which costs throughput", CLI_BENCH,
      FIELD(CLI_SWITCH, kernels) },
    { "trace", "Write a timeline of host and device work, for ui.perfetto.dev",
      CLI_RUNS_ENGINE & ~CLI_DEVICES, FIELD(CLI_TEXT, trace), "FILE" },
    { "rank", "Rank the devices by an N-body benchmark", CLI_DEVICES, FIELD(CLI_SWITCH, rank) },
    { "probe-limits", "Count the queues (to 1024) and buffers (to 4096) that each can make",
      CLI_DEVICES, FIELD(CLI_SWITCH, probe_limits) },
    { "json", "Print JSON", CLI_DEVICES | CLI_BENCH, FIELD(CLI_SWITCH, json) },
    { "verbose", "Say more on standard error", CLI_RUNS_ENGINE, FIELD(CLI_SWITCH, verbose),
      .letter = 'v' },
    { "help", "Print this help", ~0U, FIELD(CLI_SWITCH, help), .letter = 'h' },

    { "listen", "Where to listen; :PORT is every address (default " SRV_DEFAULT_LISTEN ")",
      CLI_SERVE | CLI_HEALTH, FIELD(CLI_TEXT, listen), "HOST:PORT", .setting = true },
    { "address-file", "Where serve writes its HOST:PORT, which health then uses instead of listen",
      CLI_SERVE | CLI_HEALTH, FIELD(CLI_TEXT, address_file), "FILE", .setting = true },
    { "cache-dir", "For compiled kernels (default $XDG_CACHE_HOME/imgcl)", CLI_RUNS_ENGINE,
      FIELD(CLI_TEXT, cache_dir), "FOLDER", .setting = true },
    { "devices", "all (default), gpu, cpu, 0,2, a name, fastest, most-units or cpu/6+2",
      CLI_RUNS_ENGINE, FIELD(CLI_TEXT, devices), "WHICH", .setting = true },
    { "jpeg-route", "Where JPEGs are entropy-coded: auto (default), device, host or library",
      CLI_RUNS_PIPELINE, FIELD(CLI_WORD, jpeg_route), "ROUTE",
      WORDS("auto", "device", "host", "library"), .setting = true },
    { "workers", "Threads for codecs (default: the CPUs that the cgroup allows)", CLI_RUNS_PIPELINE,
      FIELD(CLI_NUMBER, workers), "N", .max = CLI_MAX_WORKERS, .setting = true },
    { "memory", "For the work in flight (default: half of the cgroup's limit or of RAM)",
      CLI_RUNS_PIPELINE | CLI_MATMUL, FIELD(CLI_SIZE, memory), "SIZE", .setting = true },
    { "device-memory", "The most to use on each device (default: from the device)", CLI_RUNS_ENGINE,
      FIELD(CLI_SIZE, device_memory), "SIZE", .setting = true },
    { "max-body", "The largest upload (default 128M)", CLI_SERVE, FIELD(CLI_SIZE, max_body), "SIZE",
      .setting = true },
    { "max-pixels", "Of an input and of each output (default 256M, which is 268435456)",
      CLI_RUNS_PIPELINE, FIELD(CLI_SIZE, max_pixels), "SIZE", .setting = true },
    { "max-frames", "Of an animation, which may have 4 times max-pixels in all (default 5000)",
      CLI_MAKES_OUTPUTS, FIELD(CLI_NUMBER, max_frames), "N", .max = INT32_MAX, .setting = true },
    { "max-outputs", "From one input (default 64)", CLI_MAKES_OUTPUTS,
      FIELD(CLI_NUMBER, max_outputs), "N", .max = 4096, .setting = true },
    { "presets", "Recipes by name, in JSON", CLI_MAKES_OUTPUTS, FIELD(CLI_TEXT, presets), "FILE",
      .setting = true, .once = true },
    { "overlays", "Overlays to use by name: a folder of images, or NAME=FILE,NAME=FILE",
      CLI_MAKES_OUTPUTS, FIELD(CLI_TEXT, overlays), "WHERE", .setting = true, .once = true },
    { "font", "A TrueType or OpenType file, for text (default: the system's DejaVu Sans)",
      CLI_MAKES_OUTPUTS, FIELD(CLI_TEXT, font), "FILE", .setting = true },
    { "queue", "Requests waiting or in work, beyond which the answer is 503 (default 1024)",
      CLI_SERVE, FIELD(CLI_NUMBER, queue), "N", .max = CLI_MAX_OPEN, .setting = true },
    { "timeout", "For a whole request, from its first byte to its reply (default 60)", CLI_SERVE,
      FIELD(CLI_SECONDS, timeout), "SECONDS", .setting = true },
    { "token", "What requests must send as \"Authorization: Bearer TOKEN\"", CLI_SERVE,
      FIELD(CLI_TEXT, token), "TOKEN", .setting = true },
    { "cors-origin", "Web pages that may call the server: *, or origins with commas between",
      CLI_SERVE, FIELD(CLI_TEXT, cors_origin), "ORIGINS", .setting = true, .once = true },
    { "source-root", "The folder whose files GET /v1/transform?source= may name", CLI_SERVE,
      FIELD(CLI_TEXT, source_root), "FOLDER", .setting = true },
    { "source-allow", "URLs that it may name: prefixes such as https://*.example.com/,s3://photos/",
      CLI_SERVE, FIELD(CLI_TEXT, source_allow), "LIST", .setting = true, .once = true },
    { "source-addresses",
      "Where they may lead besides public addresses: private, loopback, link-local", CLI_SERVE,
      FIELD(CLI_TEXT, source_addresses), "LIST", .setting = true, .once = true },
    { "source-max-size", "The largest source (default: max-body)", CLI_SERVE,
      FIELD(CLI_SIZE, source_max_size), "SIZE", .setting = true },
    { "source-timeout", "For fetching a source (default 10)", CLI_SERVE,
      FIELD(CLI_SECONDS, source_timeout), "SECONDS", .setting = true },
    { "source-max-redirects", "The most to follow (default 5)", CLI_SERVE,
      FIELD(CLI_TEXT, source_max_redirects), "N", .setting = true },
    { "source-user-agent", "What to tell origins (default imgcl/VERSION)", CLI_SERVE,
      FIELD(CLI_TEXT, source_user_agent), "TEXT", .setting = true },
    { "source-ca-file", "Certificates to trust for HTTPS, instead of the system's", CLI_SERVE,
      FIELD(CLI_TEXT, source_ca_file), "FILE", .setting = true },
    { "source-proxy", "A proxy for sources, which must then check addresses itself", CLI_SERVE,
      FIELD(CLI_TEXT, source_proxy), "URL", .setting = true },
    { "s3-endpoint", "Of an S3-compatible store (default: $AWS_ENDPOINT_URL, or Amazon's)",
      CLI_SERVE, FIELD(CLI_TEXT, s3_endpoint), "URL", .setting = true },
    { "s3-region", "Its region (default: $AWS_REGION, or us-east-1)", CLI_SERVE,
      FIELD(CLI_TEXT, s3_region), "REGION", .setting = true },
    { "signing-keys", "Keys, with commas between, one of which must sign each source= URL",
      CLI_SERVE, FIELD(CLI_TEXT, signing_keys), "KEYS", .setting = true, .once = true },
    { "max-age", "For Cache-Control on results of sources (default: the origin's, or 3600)",
      CLI_SERVE, FIELD(CLI_TEXT, max_age), "SECONDS", .setting = true },
    { "result-cache", "The part of memory that keeps results of GET requests (default: none)",
      CLI_SERVE, FIELD(CLI_SIZE, result_cache), "SIZE", .setting = true },
    { "result-cache-ttl", "The longest that it keeps one (default 3600)", CLI_SERVE,
      FIELD(CLI_SECONDS, result_cache_ttl), "SECONDS", .setting = true },
    { "no-coalescing", "Compute identical GET requests apart, as a benchmark needs", CLI_SERVE,
      FIELD(CLI_SWITCH, no_coalescing), .setting = true },
    { "api",
      "none (default), imaginary or imgproxy: also answer that server's calls, and read its flags "
      "and variables (see migration.md)",
      CLI_SERVE, FIELD(CLI_WORD, api), "NAME", WORDS("none", "imaginary", "imgproxy"),
      .setting = true },
    { "no-web", "Serve no web page", CLI_SERVE, FIELD(CLI_SWITCH, no_web), .setting = true },
    { "log-format", "Of messages and the access log: text (default) or json", CLI_SERVE,
      FIELD(CLI_WORD, log_format), "FORMAT", WORDS("text", "json"), .setting = true },
    { "no-access-log", "Write no line to standard output for each request", CLI_SERVE,
      FIELD(CLI_SWITCH, no_access_log), .setting = true },
};

const cli_flag *cli_flag_at(size_t index)
{
    return index < IMG_COUNT(flags) ? &flags[index] : NULL;
}

bool cli_flag_is_set(const cli_flag *flag, const cli_values *values)
{
    const void *field = (const char *)values + flag->offset;
    switch (flag->type) {
    case CLI_SWITCH: return *(const bool *)field;
    case CLI_TEXT: return *(const char *const *)field;
    case CLI_SECONDS: return *(const double *)field > 0;
    case CLI_SHARD: return ((const cli_shard *)field)->count;
    case CLI_WORD: return *(const unsigned *)field;
    default: return *(const uint64_t *)field;
    }
}

cli_variable cli_flag_variable(const cli_flag *flag)
{
    cli_variable variable;
    snprintf(variable.text, sizeof variable.text, "IMGCL_%s", flag->name);
    for (char *c = variable.text; *c; c++)
        *c = *c == '-' ? '_' : (char)toupper((unsigned char)*c);
    return variable;
}

/* Reads digits and a point, and none of strtod's signs, exponents and words. Returns what follows,
 * or NULL. */
static const char *read_decimal(const char *text, double *out)
{
    char *end;
    *out = strtod(text, &end);
    return end > text && end == text + strspn(text, DIGITS ".") ? end : NULL;
}

static bool parse_number(const char *text, uint64_t max, uint64_t *out)
{
    *out = strtoull(text, NULL, 10);
    return !text[strspn(text, DIGITS)] && *out >= 1 && *out <= max;
}

static bool parse_shard(const char *text, cli_shard *out)
{
    const size_t digits = strspn(text, DIGITS);
    out->index = strtoull(text, NULL, 10);
    return digits && text[digits] == '/' &&
           parse_number(text + digits + 1, UINT32_MAX, &out->count) && out->index < out->count;
}

static bool parse_seconds(const char *text, double *out)
{
    const char *rest = read_decimal(text, out);
    return rest && (!*rest || strcasecmp(rest, "s") == 0) && *out > 0 && *out <= 86400;
}

/* If it fails, `choices` has them as "a, b or c". */
static bool parse_word(const char *text, const char *const *words, unsigned *out, char *choices)
{
    for (*out = 0; words[*out]; ++*out) {
        if (strcasecmp(text, words[*out]) == 0)
            return true;
        choices = stpcpy(stpcpy(choices, !*out             ? ""
                                         : words[*out + 1] ? ", "
                                                           : " or "),
                         words[*out]);
    }
    return false;
}

img_status cli_flag_set(const cli_flag *flag, const char *spelled, const char *text,
                        cli_values *values, img_error *error)
{
    void *field = (char *)values + flag->offset;
    const char *wanted = NULL;
    char range[64];
    switch (flag->type) {
    case CLI_SWITCH:
        wanted = img_read_boolean(img_text_of(text ? text : ""), field) ? NULL : "true or false";
        break;
    case CLI_TEXT:
        *(const char **)field = text;
        wanted = *text ? NULL : flag->placeholder;
        break;
    case CLI_NUMBER:
        snprintf(range, sizeof range, "a whole number from 1 to %" PRIu64, flag->max);
        wanted = parse_number(text, flag->max, field) ? NULL : range;
        break;
    case CLI_SIZE:
        wanted = img_read_size(img_text_of(text), field)
                     ? NULL
                     : "a size above 0, such as 500K, 64M or 1.5G";
        break;
    case CLI_SECONDS:
        wanted = parse_seconds(text, field) ? NULL : "a number above 0, up to 86400";
        break;
    case CLI_SHARD:
        wanted = parse_shard(text, field) ? NULL : "I/N with I from 0 to N - 1, such as 0/4";
        break;
    case CLI_WORD: wanted = parse_word(text, flag->words, field, range) ? NULL : range; break;
    }
    return wanted ? img_fail(error, IMG_BAD_OPTION, "%s takes %s, not '%s'", spelled, wanted, text)
                  : IMG_OK;
}
