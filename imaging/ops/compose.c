#include <string.h>

#include "imaging/ops/ops.h"

enum { COST = 30, COST_OF_PROFILE = 50, COST_A_TONE = 20 };

static img_range needs(const img_pass *pass, img_range rows)
{
    const uint32_t top = pass->compose.pad.top, bottom = top + pass->in.size.height;
    return (img_range){ IMG_MIN(IMG_MAX(rows.begin, top), bottom) - top,
                        IMG_MIN(IMG_MAX(rows.end, top), bottom) - top };
}

static double cost(const img_pass *pass)
{
    const img_compose *compose = &pass->compose;
    return (double)pass->out.size.width * pass->out.size.height *
           (COST + (compose->profile ? COST_OF_PROFILE : 0) + COST_A_TONE * compose->tone_count);
}

/* The tones come first, then the profile. */
static size_t tone_bytes(const img_compose *compose)
{
    return img_round_up(compose->tone_count * sizeof(tone_table), CE_ALIGN);
}

static size_t place_tables(img_pass *pass)
{
    const img_compose *compose = &pass->compose;
    return tone_bytes(compose) + (compose->profile ? compose->profile->tables.size : 0);
}

static bool write_tables(const img_pass *pass, uint8_t *tables)
{
    const img_compose *compose = &pass->compose;
    for (unsigned i = 0; i < compose->tone_count; i++)
        img_tone_write_table(&compose->tones[i], (tone_table *)tables + i);
    if (compose->profile)
        memcpy(tables + tone_bytes(compose), compose->profile->tables.data,
               compose->profile->tables.size);
    return true;
}

static compose_coding coding_of(img_shape shape)
{
    return (compose_coding){ shape.model == IMG_YCBCR || shape.model == IMG_YCCK,
                             shape.limited_range, shape.chroma_step.width - 1,
                             shape.chroma_step.height - 1 };
}

static void describe(const img_pass_item *item, void *task)
{
    const img_pass *pass = item->pass;
    const img_compose *compose = &pass->compose;
    const img_rgba back = compose->background, matte = compose->matte;
    const uint32_t roundest = IMG_MIN(pass->out.size.width, pass->out.size.height) / 2;
    *(compose_task *)task = (compose_task){
        .base = img_pass_describe(item),
        .from = coding_of(pass->in),
        .to = coding_of(pass->out),
        .color = compose->profile ? compose->profile->kind : COLOR_UNMANAGED,
        .color_tables = item->tables + tone_bytes(compose),
        .tone_count = compose->tone_count,
        .pad_left = compose->pad.left,
        .pad_top = compose->pad.top,
        .height = pass->out.size.height,
        .radius = IMG_MIN(IMG_MIN(compose->radius, roundest), COMPOSE_MAX_RADIUS),
        .background = { back.r, back.g, back.b, back.a },
        .matte = { matte.r, matte.g, matte.b },
        .flatten = compose->flatten,
    };
}

static uint32_t row_pairs(const void *task)
{
    return img_div_up(img_pass_rows(task), 2);
}

const img_op img_compose_op = { needs, cost,
                                .kernel = { "compose", sizeof(compose_task), describe, row_pairs },
                                .place_tables = place_tables, .write_tables = write_tables };

img_pass img_compose_pass(img_shape in, img_shape out, const img_compose *compose)
{
    return (img_pass){ &img_compose_op, in, out, .compose = *compose };
}
