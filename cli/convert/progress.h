/* How a batch is going, for people. */
#ifndef CLI_PROGRESS_H
#define CLI_PROGRESS_H

#include <stddef.h>
#include <stdint.h>

typedef struct {
    size_t total, converted, existing, failed, skipped; /* inputs */
    size_t written;                                     /* files */
    uint64_t bytes_in, bytes_out;
    double start; /* on the clock of ce_now */
} cli_progress;

static inline size_t cli_progress_done(const cli_progress *progress)
{
    return progress->converted + progress->existing + progress->failed + progress->skipped;
}

void cli_progress_add(cli_progress *, const cli_progress *part);

/* Redraws the bar, which needs cli_is_interactive. */
void cli_progress_draw(const cli_progress *);
void cli_progress_summarize(const cli_progress *);

#endif
