/* The command's own flags and settings. One table feeds the parser, the environment and --help.
 * The image options are in imaging/options.h. */
#ifndef CLI_FLAGS_H
#define CLI_FLAGS_H

#include "server/server.h"

/* Commands, as bits. */
enum {
    CLI_CONVERT = 1 << 0,
    CLI_SERVE = 1 << 1,
    CLI_INFO = 1 << 2,
    CLI_DEVICES = 1 << 3,
    CLI_BENCH = 1 << 4,
    CLI_MATMUL = 1 << 5,
    CLI_HEALTH = 1 << 6,
    CLI_TAKES_OPTIONS = CLI_CONVERT | CLI_BENCH,
    CLI_TAKES_FILES = CLI_CONVERT | CLI_INFO | CLI_BENCH | CLI_MATMUL,
    CLI_MAKES_OUTPUTS = CLI_CONVERT | CLI_SERVE | CLI_BENCH,
    CLI_RUNS_PIPELINE = CLI_MAKES_OUTPUTS | CLI_INFO, /* info, only given --with */
    CLI_RUNS_ENGINE = CLI_RUNS_PIPELINE | CLI_DEVICES | CLI_MATMUL,
};

enum { CLI_MAX_WORKERS = 1024 };
enum { CLI_MAX_OPEN = 1 << 20 }; /* requests at once */

enum { CLI_API_NONE, CLI_API_IMAGINARY, CLI_API_IMGPROXY, CLI_API_COUNT };
enum { CLI_IMAGINARY_FLAGS = 31 };

typedef struct {
    uint64_t index, count; /* a count of 0 is the whole batch */
} cli_shard;

/* Zero is the default. The strings are borrowed from the arguments and the environment. */
typedef struct {
    const char *output, *files_from, *report, *trace, *with, *recipe, *preset;
    cli_shard shard;
    double seconds;
    bool skip_existing, rank, probe_limits;
    uint64_t concurrency;
    bool json, kernels, verbose, help;

    const char *listen, *address_file, *cache_dir, *devices, *presets, *overlays, *font;
    const char *token, *cors_origin;
    unsigned jpeg_route, log_format;            /* an img_route and an srv_log_format */
    unsigned api;                               /* a CLI_API_ */
    const char *imaginary[CLI_IMAGINARY_FLAGS]; /* its own flags: see imaginary.c */
    double timeout;
    bool no_web, no_access_log, no_coalescing;
    uint64_t workers, memory, device_memory, max_body, max_pixels, max_frames, max_outputs, queue;

    const char *source_root, *source_allow, *source_addresses, *source_max_redirects;
    const char *source_user_agent, *source_ca_file, *source_proxy, *s3_endpoint, *s3_region;
    const char *signing_keys, *max_age;
    uint64_t source_max_size, result_cache;
    double source_timeout, result_cache_ttl;
} cli_values;

typedef struct {
    const char *name, *help;
    unsigned commands;
    enum { CLI_SWITCH, CLI_TEXT, CLI_NUMBER, CLI_SIZE, CLI_SECONDS, CLI_SHARD, CLI_WORD } type;
    size_t offset;            /* in cli_values */
    const char *placeholder;  /* for its value */
    uint64_t max;             /* of a number */
    const char *const *words; /* in the order of their values, then NULL */
    char letter;
    bool setting; /* also an IMGCL_ variable */
    bool once;    /* given twice it would seem to add, so that is refused */
} cli_flag;

const cli_flag *cli_flag_at(size_t index); /* NULL past the last */

/* `text` is NULL for a bare switch. Errors call the flag `spelled`. */
img_status cli_flag_set(const cli_flag *, const char *spelled, const char *text, cli_values *,
                        img_error *);

bool cli_flag_is_set(const cli_flag *, const cli_values *); /* to other than zero */

typedef struct {
    char text[48];
} cli_variable;

cli_variable cli_flag_variable(const cli_flag *); /* "IMGCL_MAX_BODY" */

#endif
