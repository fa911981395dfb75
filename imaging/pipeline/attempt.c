/* The choices that depend on the machine and its load. None of them changes a byte of the result.
 */
#include "imaging/jpeg/device/encode.h"
#include "imaging/pipeline/animation.h"

/* Decoding on the host takes the cores that feed the devices. So it is only considered when they
 * have a backlog, and must then be clearly quicker. */
static const double BACKLOG_SECONDS = 0.01, HOST_HANDICAP = 3;

static bool fits_whole(const img_flight *flight, img_route route)
{
    const img_pipeline *pipeline = flight->pipeline;
    const unsigned device = flight->attempt.device;
    if (!(pipeline->coders & CE_ON(device)) || flight->device_declined)
        return false;
    const ce_device_info *info = ce_device(pipeline->params.engine, device);
    const ce_job_params job = img_attempt_whole_job(flight, route);
    return job.bytes <= info->band_memory && job.cost <= job.band_cost * info->power;
}

/* Also sets the attempt's device, if the answer is yes. */
static bool decodes_on_device(img_flight *flight)
{
    const img_pipeline *pipeline = flight->pipeline;
    ce_engine *engine = pipeline->params.engine;
    if (!(pipeline->coders & (flight->warming ? flight->warming : ~(ce_mask)0)))
        return false;

    const ce_job_params there = img_attempt_whole_job(flight, IMG_ROUTE_DEVICE);
    ce_placement device, host;
    if (ce_place(engine, &there, &device, NULL))
        return false;
    flight->attempt.device = device.device;
    if (!fits_whole(flight, IMG_ROUTE_DEVICE))
        return false;
    if (pipeline->params.jpeg_route == IMG_ROUTE_DEVICE || flight->warming || device.trial ||
        device.seconds < BACKLOG_SECONDS)
        return true;

    const ce_job_params here = img_attempt_decode_job(flight, IMG_ROUTE_HOST);
    /* The host would spare the device only the decoding, which is little beside heavy filters. */
    const double spared = device.seconds * here.cost / there.cost;
    return ce_place(engine, &here, &host, NULL) ||
           (!host.trial && spared <= host.seconds * HOST_HANDICAP);
}

static img_route choose_route(img_flight *flight)
{
    if (flight->probe.format != IMG_JPEG)
        return IMG_ROUTE_AUTO;
    const img_jpeg_header *jpeg = &flight->probe.jpeg;
    if (!(jpeg->simple || jpeg->layered) || flight->host_declined)
        return IMG_ROUTE_LIBRARY;
    return jpeg->simple && decodes_on_device(flight) ? IMG_ROUTE_DEVICE : IMG_ROUTE_HOST;
}

static size_t decoder_bytes(const img_probe *probe, img_route route)
{
    switch (route) {
    case IMG_ROUTE_DEVICE: return 0;
    case IMG_ROUTE_HOST: return img_jpeg_host_bytes(&probe->jpeg);
    case IMG_ROUTE_LIBRARY: return img_jpeg_library_bytes(&probe->jpeg);
    case IMG_ROUTE_AUTO: break;
    }
    return probe->decoder_bytes;
}

size_t img_attempt_scratch_bytes(const img_flight *flight, const img_chain *chain)
{
    const img_pipeline *pipeline = flight->pipeline;
    const ce_device_info *device;
    for (unsigned i = 0; (device = ce_device(pipeline->params.engine, i)); i++) {
        if (device->shares_memory && (!flight->attempt.whole || pipeline->coders & CE_ON(i)))
            return img_render_scratch_bytes(chain, device);
    }
    return 0;
}

size_t img_attempt_probe_bytes(const img_flight *flight)
{
    const img_probe *probe = &flight->probe;
    return probe->icc.size + probe->exif_copy.size + probe->xmp_copy.size +
           (flight->icc ? flight->icc->tables.size : 0);
}

static size_t metadata_bytes(const img_flight *flight, size_t output)
{
    const img_probe *probe = &flight->probe;
    const size_t profile = flight->plan->outputs[output].keeps_profile ? probe->icc.size : 0;
    return 2 * (profile + probe->exif.size + probe->xmp.size);
}

static size_t room_for_result(const img_chain *chain)
{
    return img_round_up(img_shape_layout(img_chain_result(chain)).bytes, CE_ALIGN);
}

bool img_slot_next_section(img_slot *slot)
{
    const img_section done = slot->section;
    const img_chain *all = &slot->plan->chain;
    const size_t next = (size_t)(done.chain.passes - all->passes) + done.chain.count;
    if (next == all->count)
        return false;
    slot->section = (img_section){ img_chain_section(all, next), .source = done.target,
                                   .target = done.target + room_for_result(&done.chain) };
    return true;
}

/* Sets the slot's offset, past what its sections hand on. Returns the most scratch of any. */
static size_t place_sections(img_slot *slot, size_t offset)
{
    const img_flight *flight = slot->flight;
    const img_chain *all = &slot->plan->chain;
    const img_section first = { flight->attempt.whole ? *all : img_chain_section(all, 0),
                                flight->plan->table_bytes, offset };
    size_t scratch = 0;
    slot->section = first;
    do {
        const size_t own = img_attempt_scratch_bytes(flight, &slot->section.chain);
        scratch = IMG_MAX(scratch, own);
    } while (img_slot_next_section(slot));
    slot->offset = slot->section.target;
    slot->section = first;
    return scratch;
}

static void lay_out(img_flight *flight)
{
    img_attempt *attempt = &flight->attempt;
    const img_plan *plan = flight->plan;
    size_t encoder_bytes = 0, scratch_bytes = 0;

    attempt->output_bytes = CE_ALIGN;
    for (img_slot *slot = flight->slots; slot < flight->slots + plan->count; slot++) {
        const img_output_plan *output = slot->plan;
        slot->coded = attempt->whole && img_device_encodes(output);
        scratch_bytes += place_sections(slot, attempt->output_bytes);
        slot->bytes = !slot->coded ? output->layout.bytes
                      : slot->coded_bytes
                          ? slot->coded_bytes
                          : img_jpeg_coded_guess(&output->layout, &output->encoding);
        attempt->output_bytes = slot->offset + img_round_up(slot->bytes, CE_ALIGN);
        /* Stuffing at most doubles a scan. */
        slot->encoder_bytes = slot->coded ? 2 * slot->bytes
                              : output->encoding.format == IMG_PLANES
                                  ? slot->bytes
                                  : img_encoder_bytes(&output->layout, &output->encoding);
        encoder_bytes += slot->encoder_bytes;
    }
    attempt->input_bytes = plan->table_bytes + (attempt->route == IMG_ROUTE_DEVICE
                                                    ? img_jpeg_pack_capacity(&flight->probe.jpeg)
                                                    : plan->source.bytes);

    /* The decoder ends before any encoder starts. */
    attempt->decoder_bytes = decoder_bytes(&flight->probe, attempt->route);
    size_t working = IMG_MAX(attempt->decoder_bytes, encoder_bytes) + scratch_bytes;
    for (size_t i = 0; i < plan->count; i++)
        working += metadata_bytes(flight, i);
    attempt->host_bytes += attempt->input_bytes + attempt->output_bytes + working;
}

img_status img_attempt_choose(img_flight *flight, img_error *error)
{
    img_attempt *attempt = &flight->attempt;
    *attempt = (img_attempt){ .host_bytes = flight->leg ? flight->leg->held_bytes : 0 };
    attempt->host_bytes += img_attempt_probe_bytes(flight);
    attempt->route = choose_route(flight);
    attempt->whole = attempt->route == IMG_ROUTE_DEVICE;
    if (!attempt->whole && flight->pipeline->coders) {
        ce_job_params job = img_attempt_whole_job(flight, attempt->route);
        job.devices = flight->warming;
        ce_placement placement;
        ce_error cause;
        if (ce_place(flight->pipeline->params.engine, &job, &placement, &cause))
            return img_fail_engine(error, &cause);
        attempt->device = placement.device;
        attempt->whole = !flight->plan->animated && fits_whole(flight, attempt->route);
    }
    if (flight->plan->animated)
        img_animation_lay_out(flight);
    else
        lay_out(flight);
    return IMG_OK;
}
