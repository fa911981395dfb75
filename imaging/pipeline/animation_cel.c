/* The jobs that one frame of one output goes through. */
#include "imaging/codecs/bytes.h"
#include "imaging/pipeline/animation.h"

static ce_status cut_palette(void *user)
{
    img_cel *own = user;
    own->clears = !own->cue.last && img_palette_frame_survey(&own->next->colors)->fresh;
    img_palette_frame_settle(&own->colors, own->clears, own->encoding->colors);
    return CE_OK;
}

static ce_status encode_gif(void *user)
{
    img_cel *own = user;
    const img_palette_frame *colors = &own->colors;
    const size_t pitch = colors->layout->planes->pitch;
    uint8_t *indices = (uint8_t *)ce_buffer_data(colors->buffer, CE_INOUT) + colors->indices;
    const img_gif_frame frame = {
        .place = colors->place,
        .palette = &colors->palette,
        .indices = indices + colors->place.y * pitch + colors->place.x,
        .pitch = pitch,
        .interlaced = own->encoding->progressive,
        .clears = own->clears,
    };
    if (img_gif_write_frame(&own->piece, &own->cue, &frame))
        return CE_OK;
    img_fail_no_memory(&own->slot.error);
    return CE_HOST;
}

#if IMG_WITH_WEBP
static ce_status encode_webp(void *user)
{
    img_cel *own = user;
    const img_output_plan *plan = own->slot.plan;
    uint8_t *data = ce_buffer_data(own->colors.buffer, CE_IN);
    const img_image image = { plan->layout, data + own->colors.image };
    const img_image before = { plan->layout, data + own->colors.before };
    const img_span icc =
        img_span_of(plan->keeps_profile ? own->slot.flight->probe.icc : (img_bytes){ 0 });
    const img_status status =
        img_webp_write_frame(&own->piece, &own->cue, &image, own->cue.first ? NULL : &before,
                             own->encoding, icc, &own->slot.error);
    img_pipeline_shed(own->slot.flight->pipeline, img_encoder_bytes(&plan->layout, own->encoding));
    return status ? CE_HOST : CE_OK;
}
#endif

/* It has no kind if the stage has nothing to do for this cel. */
static ce_job_params job_of(const img_cel *own)
{
    const img_output_plan *plan = own->slot.plan;
    const double cost = (double)plan->layout.bytes;
    if (own->stage == IMG_FRAME_RENDER)
        return img_attempt_section_job(&own->slot);
#if IMG_WITH_WEBP
    if (plan->encoding.format == IMG_WEBP && own->stage == IMG_FRAME_ENCODE)
        return (ce_job_params){ "webp frame", .cost = cost, .host = encode_webp };
#endif
    if (plan->encoding.format != IMG_GIF)
        return (ce_job_params){ 0 };
    switch (own->stage) {
    case IMG_FRAME_SURVEY: return img_palette_survey_job(&plan->layout);
    case IMG_FRAME_CUT: return (ce_job_params){ "cut palette", .cost = 1, .host = cut_palette };
    case IMG_FRAME_MAP: return img_palette_map_job(&plan->layout);
    default: return (ce_job_params){ "gif frame", .cost = cost, .host = encode_gif };
    }
}

static void cel_done(void *user, const ce_error *cause)
{
    img_cel *own = user;
    img_job_failed(&own->slot.error, cause);
    img_slot_end_turn(&own->slot);
    own->done(own->user, own->stage);
}

static void cel_rendered(void *slot, const ce_error *cause)
{
    cel_done((char *)slot - offsetof(img_cel, slot), cause);
}

static void submit_cel(void *user)
{
    img_cel *own = user;
    ce_job_params job = job_of(own);
    job.done = own->stage == IMG_FRAME_RENDER ? cel_rendered : cel_done;
    job.user = own->stage == IMG_FRAME_RENDER ? &own->slot : user;
    img_flight_continue(own->slot.flight, &job);
}

void img_cel_start(img_cel *own, img_frame_stage stage)
{
    own->stage = stage;
    const bool slow = stage == IMG_FRAME_ENCODE && img_encoding_is_slow(own->encoding);
    if (!job_of(own).kind)
        own->done(own->user, stage);
    else
        img_slot_take_turn(&own->slot, slow, submit_cel, own);
}
