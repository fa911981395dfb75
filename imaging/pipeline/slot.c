/* One output's own jobs: its sections, and then its encoder. The last output ends the flight. */
#include <stdlib.h>
#include <string.h>

#include "imaging/codecs/bytes.h"
#include "imaging/codecs/metadata/metadata.h"
#include "imaging/jpeg/device/encode.h"
#include "imaging/pipeline/internal.h"

void img_slot_take_turn(img_slot *slot, bool slow, void (*granted)(void *user), void *user)
{
    const img_flight *flight = slot->flight;
    slot->turn = (img_claim){ slow, granted, user, .cancellation = flight->request.cancellation };
    if (slow)
        img_budget_claim(&flight->pipeline->slow_work, &slot->turn);
    else
        granted(user);
}

void img_slot_end_turn(const img_slot *slot)
{
    if (slot->turn.bytes)
        img_budget_release(&slot->flight->pipeline->slow_work, slot->turn.bytes);
}

/* Encoding */

uint8_t *img_slot_data(const img_slot *slot)
{
    return (uint8_t *)ce_buffer_data(slot->flight->attempt.output, CE_IN) + slot->offset;
}

static img_status hand_over_planes(const img_image *image, img_output *output, img_error *error)
{
    output->layout = image->layout;
    output->file = (img_bytes){ malloc(image->layout.bytes), image->layout.bytes };
    if (!output->file.data)
        return img_fail_no_memory(error);
    memcpy(output->file.data, image->data, output->file.size);
    return IMG_OK;
}

static img_status write_file(img_slot *slot, const img_image *image, img_bytes *out)
{
    const img_flight *flight = slot->flight;
    const img_output_plan *plan = slot->plan;
    const img_spec *spec = &flight->request.recipe->outputs[slot - flight->slots];
    const img_span icc = plan->keeps_profile ? img_span_of(flight->probe.icc) : (img_span){ 0 };
    img_error *error = &slot->error;

    img_metadata metadata;
    if (!img_metadata_select(&metadata, &flight->probe, spec, plan->size, error)) {
        img_encoding encoding = plan->encoding;
        encoding.exif = img_span_of(metadata.exif);
        encoding.xmp = img_span_of(metadata.xmp);
        encoding.cancellation = flight->request.cancellation;
        if (!slot->coded)
            img_encode(image, &encoding, icc, out, error);
        else if (!img_jpeg_assemble(image->data, &plan->layout, &encoding, icc, out, error))
            img_jpeg_add_metadata(out, &encoding, error);
    }
    img_metadata_clear(&metadata);
    if (!slot->coded)
        img_pipeline_shed(flight->pipeline, slot->encoder_bytes);
    return error->status;
}

static ce_status encode(void *user)
{
    img_slot *slot = user;
    const img_flight *flight = slot->flight;
    const img_output_plan *plan = slot->plan;
    const img_image image = { plan->layout, img_slot_data(slot) };

    img_output *output = &flight->result->outputs[slot - flight->slots];
    output->format = plan->encoding.format;
    output->size = plan->size;
    if (plan->animated)
        return CE_OK;
    if (output->format == IMG_PLANES)
        return hand_over_planes(&image, output, &slot->error) ? CE_HOST : CE_OK;
    return write_file(slot, &image, &output->file) ? CE_HOST : CE_OK;
}

static void slot_finished(void *user, const ce_error *cause)
{
    img_slot *slot = user;
    img_flight *flight = slot->flight;
    img_job_failed(&slot->error, cause);
    if (atomic_fetch_sub(&flight->unfinished, 1) > 1)
        return;

    img_flight_end_stage(flight, IMG_STAGE_ENCODE);
    for (size_t i = 0; i < flight->plan->count && !flight->result->error.status; i++)
        flight->result->error = flight->slots[i].error;
    img_flight_finish(flight);
}

static void encoded(void *user, const ce_error *cause)
{
    img_slot *slot = user;
    img_slot_end_turn(slot);
    slot_finished(slot, cause);
}

static void submit_encoding(void *user)
{
    img_slot *slot = user;
    const img_output_plan *plan = slot->plan;
    const img_format_info *format = img_format_get(plan->encoding.format);
    const ce_job_params job = {
        .kind = slot->coded ? "assemble JPEG"
                : format    ? format->name
                            : "planes",
        .cost = (double)plan->layout.bytes,
        .host = encode,
        .done = encoded,
        .user = slot,
    };
    img_flight_continue(slot->flight, &job);
}

void img_slot_encode(img_slot *slot)
{
    img_slot_take_turn(slot, img_attempt_encodes_slowly(slot), submit_encoding, slot);
}

/* Rendering */

static void section_rendered(void *user, const ce_error *cause)
{
    img_slot *slot = user;
    if (!cause->status && img_slot_next_section(slot)) {
        img_slot_render(slot);
        return;
    }
    if (atomic_fetch_sub(&slot->flight->rendering, 1) == 1)
        img_flight_end_stage(slot->flight, IMG_STAGE_KERNELS);
    if (cause->status)
        slot_finished(slot, cause);
    else
        img_slot_encode(slot);
}

void img_slot_render(img_slot *slot)
{
    ce_job_params job = img_attempt_section_job(slot);
    job.done = section_rendered;
    job.user = slot;
    img_flight_continue(slot->flight, &job);
}
