#include "cli/convert/progress.h"

#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "cli/message.h"

enum { BAR_CELLS = 30 };

typedef struct {
    char text[32];
} phrase;

static phrase say_bytes(uint64_t bytes)
{
    static const char *const units[] = { "KiB", "MiB", "GiB", "TiB" };
    double value = (double)bytes / 1024;
    size_t unit = 0;
    for (; value >= 1024 && unit + 1 < IMG_COUNT(units); unit++)
        value /= 1024;
    phrase said;
    snprintf(said.text, sizeof said.text, "%.1f %s", value, units[unit]);
    return said;
}

static phrase say_seconds(double seconds)
{
    const unsigned whole = (unsigned)(seconds + 0.5);
    phrase said;
    if (whole < 60)
        snprintf(said.text, sizeof said.text, "%.*f s", seconds < 10, seconds);
    else if (whole < 3600)
        snprintf(said.text, sizeof said.text, "%u min %u s", whole / 60, whole % 60);
    else
        snprintf(said.text, sizeof said.text, "%u h %u min", whole / 3600, whole / 60 % 60);
    return said;
}

static int terminal_width(void)
{
    struct winsize size;
    return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col ? size.ws_col : 80;
}

void cli_progress_add(cli_progress *progress, const cli_progress *part)
{
    progress->converted += part->converted;
    progress->existing += part->existing;
    progress->failed += part->failed;
    progress->skipped += part->skipped;
    progress->written += part->written;
    progress->bytes_in += part->bytes_in;
    progress->bytes_out += part->bytes_out;
}

void cli_progress_draw(const cli_progress *progress)
{
    const size_t done = cli_progress_done(progress);
    const double elapsed = ce_now() - progress->start;
    char text[160];
    int length = sprintf(text, "%zu/%zu", done, progress->total);
    if (progress->failed)
        length += sprintf(text + length, ", %zu failed", progress->failed);
    if (progress->converted)
        sprintf(text + length, ", %.0f images/s, %s left", (double)progress->converted / elapsed,
                say_seconds(elapsed * (double)(progress->total - done) /
                            (double)(done - progress->existing))
                    .text);

    /* A line that wraps cannot be erased. */
    const int room = terminal_width() - 1, cells = IMG_MIN(BAR_CELLS, room / 3);
    char bar[BAR_CELLS + 1] = "";
    memset(bar, '#', done * (size_t)cells / IMG_MAX(progress->total, 1));
    fprintf(stderr, CLI_ERASE_LINE "[%-*s] %.*s", cells, bar, IMG_MAX(room - cells - 3, 0), text);
}

static const char *plural(size_t count)
{
    return count == 1 ? "" : "s";
}

void cli_progress_summarize(const cli_progress *progress)
{
    char existing[48] = "", failed[48] = "", skipped[64] = "", left[64] = "";
    if (progress->existing)
        snprintf(existing, sizeof existing, "; %zu done already", progress->existing);
    if (cli_progress_done(progress) < progress->total)
        snprintf(left, sizeof left, "; stopped with %zu left",
                 progress->total - cli_progress_done(progress));
    if (progress->failed)
        snprintf(failed, sizeof failed, "; %zu failed", progress->failed);
    if (progress->skipped)
        snprintf(skipped, sizeof skipped, "; %zu skipped (not %s)", progress->skipped,
                 progress->skipped == 1 ? "an image" : "images");
    cli_say("converted %zu image%s (%s) to %zu file%s (%s) in %s%s%s%s%s", progress->converted,
            plural(progress->converted), say_bytes(progress->bytes_in).text, progress->written,
            plural(progress->written), say_bytes(progress->bytes_out).text,
            say_seconds(ce_now() - progress->start).text, existing, failed, skipped, left);
}
