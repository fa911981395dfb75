/* Text. The host draws the part that shows straight into the tables, and the overlay's kernel lays
 * it on. The tables hold one row of each colour, which serves for all its rows, then the coverage.
 */
#include <string.h>

#include "imaging/ops/ops.h"
#include "imaging/ops/stamp.h"

enum { COST_A_SAMPLE = 4, COLORS = 3 };

static size_t pitch_of(const img_stamp *stamp)
{
    return img_round_up(stamp->place.width, IMG_PITCH_ALIGN);
}

static double cost(const img_pass *pass)
{
    return img_shape_samples(pass->in) * COST_A_SAMPLE;
}

static size_t place_tables(img_pass *pass)
{
    return pitch_of(&pass->stamp) * (COLORS + pass->stamp.place.height);
}

static bool write_tables(const img_pass *pass, uint8_t *tables)
{
    const img_stamp *stamp = &pass->stamp;
    const img_rgba color = stamp->lettering.caption->color;
    const img_rect window = { stamp->skipped.width, stamp->skipped.height, stamp->place.width,
                              stamp->place.height };
    const size_t pitch = pitch_of(stamp);
    uint8_t *coverage = tables + COLORS * pitch;
    memset(tables, color.r, pitch);
    memset(tables + pitch, color.g, pitch);
    memset(tables + 2 * pitch, color.b, pitch);
    memset(coverage, 0, pitch * window.height);
    return img_lettering_draw(&stamp->lettering, window, coverage, pitch);
}

static void describe(const img_pass_item *item, void *out)
{
    overlay_task *task = out;
    img_range rows;
    *task = img_stamp_describe(item, &rows);
    const size_t pitch = pitch_of(&item->pass->stamp);
    task->stamp = (plane_set){ .pitches[COLORS] = pitch, .colors = COLORS, .alpha = true };
    for (unsigned i = 0; i <= COLORS; i++)
        task->stamp.first_rows[i] = item->tables + i * pitch;
    task->stamp.first_rows[COLORS] += rows.begin * pitch;
}

const img_op img_caption_op = { img_pass_same_rows, cost,
                                .kernel = { "overlay", sizeof(overlay_task), .describe = describe },
                                .place_tables = place_tables, .write_tables = write_tables };

img_pass img_caption_pass(img_shape shape, const img_lettering *lettering)
{
    const img_caption *caption = lettering->caption;
    img_stamp stamp = { .lettering = *lettering, .opacity = caption->color.a };
    img_stamp_place(&stamp, lettering->block, lettering->corner.x, lettering->corner.y, shape.size,
                    caption->repeat ? &caption->gap : NULL);
    return (img_pass){ &img_caption_op, shape, shape, .stamp = stamp };
}
