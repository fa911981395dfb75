/* What an animation may take, and what it reserves. */
#include <inttypes.h>

#include "imaging/pipeline/animation.h"

/* Larger batches make fewer rounds and keep more workers busy, but leave the caches. */
enum { BATCH_PIXELS = 2 << 20, MAX_BATCH = 8 };
enum { FRAMES_OF_MAX_PIXELS = 4 };
enum { TABLE_BYTES = 1024 }; /* what a frame takes beside its pixels: its palette and headers */

static uint64_t area_of(img_size size)
{
    return (uint64_t)size.width * size.height;
}

static img_status check_pixels(const img_flight *flight, const char *whose, unsigned frames,
                               uint64_t each, img_error *error)
{
    const uint64_t max_pixels = flight->pipeline->params.max_pixels;
    if ((double)frames * (double)each <= FRAMES_OF_MAX_PIXELS * (double)max_pixels)
        return IMG_OK;
    return img_fail(error, IMG_TOO_MANY_PIXELS,
                    "%s %u frames of %" PRIu64 " pixels are more in all than %d times max-pixels "
                    "(%" PRIu64 ")",
                    whose, frames, each, FRAMES_OF_MAX_PIXELS, max_pixels);
}

img_status img_animation_check(const img_flight *flight, img_error *error)
{
    const img_probe *probe = &flight->probe;
    const img_plan *plan = flight->plan;
    const unsigned played = plan->animated ? probe->frames : probe->chosen_frame + 1;
    if (played > flight->pipeline->params.max_frames)
        return img_fail(error, IMG_TOO_MANY_FRAMES,
                        "this takes %u frames, more than max-frames allows (%u)", played,
                        flight->pipeline->params.max_frames);
    if (plan->animated && probe->cut_short && !probe->tolerant)
        return img_fail(error, IMG_DAMAGED,
                        "the animation is damaged: it breaks off after %u frames; tolerant keeps "
                        "what is there",
                        probe->frames);

    const uint64_t each = IMG_MAX(area_of(probe->size), probe->largest_frame);
    img_status status = check_pixels(flight, "the input's", played, each, error);
    for (size_t i = 0; !status && i < plan->count; i++) {
        if (plan->outputs[i].animated)
            status =
                check_pixels(flight, "an output's", played, area_of(plan->outputs[i].size), error);
    }
    return status;
}

img_cel_layout img_cel_layout_of(const img_output_plan *output)
{
    const img_plane *plane = output->layout.planes;
    const size_t image = img_round_up(output->layout.bytes, CE_ALIGN);
    if (output->encoding.format != IMG_GIF || !output->animated)
        return (img_cel_layout){ .bytes = image };
    const size_t indices = image + img_round_up(sizeof(frame_survey), CE_ALIGN);
    return (img_cel_layout){ image, indices,
                             indices + img_round_up(plane->pitch * plane->height, CE_ALIGN) };
}

/* Returns all that the attempt needs but the files. */
static size_t lay_out_rings(img_flight *flight)
{
    img_attempt *attempt = &flight->attempt;
    const img_plan *plan = flight->plan;
    const size_t frames = flight->probe.frames;

    size_t working = plan->source.bytes + flight->probe.decoder_bytes;
    attempt->input_bytes = plan->table_bytes + img_source_ring(attempt) * img_source_stride(plan);
    attempt->output_bytes = 0;
    for (img_slot *slot = flight->slots; slot < flight->slots + plan->count; slot++) {
        const img_output_plan *output = slot->plan;
        const size_t cels = output->animated ? IMG_MIN(img_cel_ring(attempt), frames) : 1;
        slot->offset = attempt->output_bytes;
        slot->bytes = cels * img_cel_layout_of(output).bytes;
        attempt->output_bytes += slot->bytes;

        size_t each = output->encoding.format == IMG_PLANES
                          ? slot->bytes
                          : img_encoder_bytes(&output->layout, &output->encoding);
        each += img_attempt_scratch_bytes(flight, &output->chain);
        working += each * (output->animated ? attempt->batch : 1);
    }
    return attempt->input_bytes + attempt->output_bytes + working;
}

/* No bound on the files is worth reserving, so this is a generous guess: the lesser of a byte a
 * pixel and a multiple of the input. If they outgrow it, another attempt knows better. */
static size_t guess_file_bytes(const img_flight *flight)
{
    const img_probe *probe = &flight->probe;
    double bytes = 0;
    for (const img_slot *slot = flight->slots; slot < flight->slots + flight->plan->count; slot++) {
        const double pixels = slot->plan->animated ? (double)area_of(slot->plan->size) : 0;
        const double growth = IMG_MAX(pixels / (double)area_of(probe->size), 1);
        bytes += IMG_MIN(pixels * probe->frames, 16 * growth * (double)probe->file.size);
    }
    return (size_t)bytes + (size_t)probe->frames * TABLE_BYTES + (1 << 20);
}

void img_animation_lay_out(img_flight *flight)
{
    img_attempt *attempt = &flight->attempt;
    const size_t limit = flight->pipeline->budget->limit;
    const size_t wanted = IMG_MAX(guess_file_bytes(flight), flight->projected_file_bytes);

    uint64_t pixels = area_of(flight->probe.size);
    for (size_t i = 0; i < flight->plan->count; i++)
        pixels = IMG_MAX(pixels, area_of(flight->plan->outputs[i].size));
    attempt->batch = IMG_MAX(IMG_MIN(BATCH_PIXELS / pixels, MAX_BATCH), 1);
    while (attempt->batch > 1 && attempt->host_bytes + lay_out_rings(flight) + wanted > limit)
        attempt->batch /= 2;

    attempt->host_bytes += lay_out_rings(flight);
    attempt->file_bytes = IMG_MIN(wanted, limit - IMG_MIN(attempt->host_bytes, limit));
    attempt->host_bytes += attempt->file_bytes;
}
