/* The choices that depend on the machine and its load. None of them changes a byte of the result.
 */
#include "imaging/jpeg/device/encode.h"
#include "imaging/pipeline/animation.h"

/* What decoding costs beside rendering, in img_render_cost's unit, as measured on a GPU. */
enum { COST_A_SCAN_BYTE = 40, COST_A_BLOCK = 300, COST_A_CODED_SAMPLE = 20 };

/* Decoding on the host takes the cores that feed the devices. So it is only considered when they
 * have a backlog, and must then be clearly quicker. */
static const double BACKLOG_SECONDS = 0.01, HOST_HANDICAP = 3;

/* For each unit of a device's power: some tenths of a second at most. Other requests, and
 * cancelling, wait for no more than a band. */
static const double BAND_COST = 5e8;

/* From these sizes on, a codec keeps a worker for half a second or more. */
enum { HUGE_JPEG_PIXELS = 64 << 20, HUGE_PIXELS = 16 << 20 };

static bool is_huge(img_format format, img_size size)
{
    return (uint64_t)size.width * size.height >=
           (format == IMG_JPEG ? HUGE_JPEG_PIXELS : HUGE_PIXELS);
}

bool img_attempt_decodes_slowly(const img_flight *flight)
{
    return flight->attempt.route != IMG_ROUTE_DEVICE &&
           is_huge(flight->probe.format, flight->probe.size);
}

bool img_attempt_encodes_slowly(const img_slot *slot)
{
    const img_encoding *encoding = &slot->plan->encoding;
    return !slot->coded && !slot->plan->animated &&
           (img_encoding_is_slow(encoding) || is_huge(encoding->format, slot->plan->size));
}

/* A band repeats the passes before a wide filter for the rows around it. Bands are kept large
 * beside that, or the time would grow faster than the pixels. */
static double band_cost(const img_chain *chain, double cost)
{
    if (cost <= BAND_COST)
        return BAND_COST;
    const uint32_t middle = img_chain_result(chain).size.height / 2;
    return IMG_MAX(BAND_COST, 8 * img_render_rows_cost(chain, (img_range){ middle, middle + 1 }));
}

static double decode_cost(const img_flight *flight)
{
    const img_probe *probe = &flight->probe;
    const double blocks =
        probe->format == IMG_JPEG
            ? (double)probe->jpeg.mcus.width * probe->jpeg.mcus.height * probe->jpeg.mcu_blocks
            : (double)flight->plan->source.bytes / 64;
    return (double)probe->file.size * COST_A_SCAN_BYTE + blocks * COST_A_BLOCK;
}

ce_job_params img_attempt_decode_job(const img_flight *flight, img_route route)
{
    static const char *const kinds[IMG_ROUTE_COUNT] = {
        [IMG_ROUTE_AUTO] = "decode",
        [IMG_ROUTE_DEVICE] = "pack JPEG",
        [IMG_ROUTE_HOST] = "decode JPEG",
        [IMG_ROUTE_LIBRARY] = "decode JPEG with libjpeg",
    };
    return (ce_job_params){ .kind = flight->warming ? "warm-up" : kinds[route],
                            .cost = decode_cost(flight) };
}

static bool device_encodes(const img_output_plan *output)
{
    return output->encoding.format == IMG_JPEG && !output->encoding.max_bytes &&
           img_jpeg_device_encodes(&output->layout, &output->encoding);
}

static void add_chain(ce_job_params *job, const img_flight *flight, const img_chain *chain)
{
    const ce_device_info *device =
        ce_device(flight->pipeline->params.engine, flight->attempt.device);
    job->cost += img_render_cost(chain);
    job->bytes +=
        img_render_scratch_bytes(chain, device) + img_shape_layout(img_chain_result(chain)).bytes;
}

static ce_job_params render_job(const img_flight *flight, const char *kind, size_t source_bytes)
{
    return (ce_job_params){
        .kind = flight->warming ? "warm-up" : kind,
        .bytes = flight->plan->table_bytes + source_bytes,
        .record = img_attempt_record,
        .batch = true,
        .devices = flight->warming,
    };
}

ce_job_params img_attempt_section_job(const img_slot *slot)
{
    const img_flight *flight = slot->flight;
    const img_chain *chain = &slot->section.chain;
    ce_job_params job = render_job(flight, "render", img_slot_source(slot).bytes);
    add_chain(&job, flight, chain);
    job.rows = img_chain_result(chain).size.height;
    /* A row of a summary may stand for many of the picture. */
    job.grain = slot->plan->encoding.format == IMG_PLANES ? 1 : IMG_RENDER_GRAIN;
    job.band_cost = band_cost(chain, job.cost);
    return job;
}

ce_job_params img_attempt_whole_job(const img_flight *flight, img_route route)
{
    const bool decodes = route == IMG_ROUTE_DEVICE;
    ce_job_params job =
        render_job(flight, decodes ? "decode and render" : "render", flight->plan->source.bytes);
    job.band_cost = BAND_COST;
    if (!job.devices)
        job.devices = flight->pipeline->coders;
    for (const img_slot *slot = flight->slots; slot < flight->slots + flight->plan->count; slot++) {
        const img_layout *layout = &slot->plan->layout;
        add_chain(&job, flight, &slot->plan->chain);
        if (device_encodes(slot->plan)) {
            job.cost += (double)layout->bytes * COST_A_CODED_SAMPLE;
            job.bytes += img_jpeg_encode_scratch_bytes(layout) + slot->bytes;
        }
    }
    if (decodes) {
        job.cost += decode_cost(flight);
        job.bytes += flight->probe.file.size + flight->attempt.packed.scratch_bytes;
    }
    return job;
}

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
        slot->coded = attempt->whole && device_encodes(output);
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
