/* What the scheduler is told of an attempt's jobs: their kinds, costs and sizes. */
#include "imaging/jpeg/device/encode.h"
#include "imaging/pipeline/internal.h"

/* What decoding costs beside rendering, in img_render_cost's unit, as measured on a GPU. */
enum { COST_A_SCAN_BYTE = 40, COST_A_BLOCK = 300, COST_A_CODED_SAMPLE = 20 };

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

bool img_device_encodes(const img_output_plan *output)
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
        if (img_device_encodes(slot->plan)) {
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
