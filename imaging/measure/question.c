#include "imaging/measure/question.h"

#include <string.h>

#include "imaging/codecs/codec.h"
#include "imaging/measure/summaries.h"
#include "imaging/plan/geometry.h"

img_summary img_spec_wants(const img_spec *spec)
{
    if (spec->trim != IMG_UNSET)
        return IMG_EXTREMES;
    if (spec->gravity.smart && (spec->fit == IMG_COVER || spec->window.width))
        return IMG_INTEREST;
    return spec->normalize ? IMG_HISTOGRAM : IMG_NO_SUMMARY;
}

/* The background stays transparent, so that padding and a rotation's corners have no say. */
void img_question_make(img_spec *question, const img_spec *spec, const img_spec *output)
{
    const img_summary summary = img_spec_wants(spec);
    *question = IMG_SPEC_DEFAULTS;
    if (summary == IMG_HISTOGRAM) {
        memcpy(question, spec, offsetof(img_spec, normalize));
        const img_format_info *format = img_format_get(output->encoding.format);
        question->profile = !format || format->holds_profile ? output->profile : IMG_PROFILE_SRGB;
    } else if (summary == IMG_INTEREST) {
        question->crop = spec->crop;
        question->rotate = spec->rotate;
        question->flip = spec->flip;
        question->box = (img_size){ IMG_INTEREST_SIDE, IMG_INTEREST_SIDE };
    }
    question->frame = output->frame == IMG_UNSET ? 0 : output->frame;
    question->tolerant = output->tolerant;
    question->orient = output->orient;
    question->encoding.format = IMG_PLANES;
    question->summary = summary;
}

/* The fraction of one side of the picture that the fit keeps. */
static double kept_along(const img_spec *spec, img_size picture, unsigned side)
{
    img_geometry geometry = img_geometry_start(picture, 1);
    img_error too_large; /* which the plan will say */
    if (img_geometry_fit(&geometry, spec, UINT64_MAX, &too_large))
        return 1;
    const img_axis *axis = &geometry.axes[side];
    const double kept = axis->pixels * axis->step / axis->count;
    return kept < 1 - 1e-9 ? kept : 1;
}

bool img_spec_skip(img_spec *spec, img_size picture)
{
    if (img_spec_wants(spec) != IMG_INTEREST || kept_along(spec, picture, IMG_X) < 1 ||
        kept_along(spec, picture, IMG_Y) < 1)
        return false;
    spec->gravity.smart = false;
    return true;
}

/* The spec's own crop is of what the trim leaves. */
static img_status answer_trim(img_spec *spec, img_rect content, img_error *error)
{
    img_geometry geometry = img_geometry_start((img_size){ content.width, content.height }, 1);
    if (spec->crop.width && img_geometry_crop(&geometry, spec->crop, error))
        return error->status;
    const img_axis *x = &geometry.axes[IMG_X], *y = &geometry.axes[IMG_Y];
    spec->crop = (img_rect){ content.x + x->first, content.y + y->first, x->count, y->count };
    spec->trim = IMG_UNSET;
    return IMG_OK;
}

static void answer_gravity(img_spec *spec, const img_image *interest, img_size picture)
{
    const double across = kept_along(spec, picture, IMG_X), down = kept_along(spec, picture, IMG_Y);
    if (across < 1)
        spec->gravity.x = img_find_focus(interest, false, across);
    if (down < 1)
        spec->gravity.y = img_find_focus(interest, true, down);
    spec->gravity.smart = false;
}

img_status img_spec_answer(img_spec *spec, const img_image *summary, img_size picture,
                           img_error *error)
{
    switch (img_spec_wants(spec)) {
    case IMG_EXTREMES: return answer_trim(spec, img_find_content(summary, picture, spec), error);
    case IMG_INTEREST: answer_gravity(spec, summary, picture); break;
    case IMG_HISTOGRAM:
        spec->levels = img_find_levels(summary);
        spec->normalize = false;
        break;
    case IMG_NO_SUMMARY: break;
    }
    return IMG_OK;
}
