#include "cli/timeline.h"

#include <inttypes.h>

#include "cli/files.h"
#include "cli/message.h"

img_status cli_timeline_open(ce_timeline **out, const char *path, img_error *error)
{
    if (cli_is_stream(path))
        return img_fail(error, IMG_BAD_OPTION, "--trace takes a file's name, not -");
    if (cli_holds_other_than(path, "{\"traceEvents\""))
        return img_fail(error, IMG_BAD_OPTION, "--trace would overwrite %s, which is not a trace",
                        path);
    ce_error cause;
    return ce_timeline_create(out, &(ce_timeline_params){ .path = path }, &cause)
               ? img_fail(error, IMG_INTERNAL, "%s", cause.text)
               : IMG_OK;
}

static void describe_overlap(ce_timeline *timeline)
{
    const char *stage;
    for (size_t i = 0; (stage = ce_timeline_stage(timeline, i)); i++) {
        const ce_overlap_stats stats = ce_timeline_overlap(timeline, stage);
        cli_say("%s ran for %.3f s, %.0f %% of it beside other stages", stage, stats.busy,
                stats.percent);
    }
    const ce_overlap_stats all = ce_timeline_overlap(timeline, NULL);
    cli_say("stages overlapped for %.0f %% of %.3f s; running at once saved %.3f s", all.percent,
            all.busy, all.saved);
}

img_status cli_timeline_close(ce_timeline *timeline, bool verbose, img_error *error)
{
    const uint64_t dropped = ce_timeline_dropped(timeline);
    if (dropped)
        cli_say("the trace is full, and lacks the last %" PRIu64 " intervals", dropped);
    if (verbose)
        describe_overlap(timeline);
    ce_error cause;
    return ce_timeline_close(timeline, &cause) ? img_fail(error, IMG_INTERNAL, "%s", cause.text)
                                               : IMG_OK;
}
