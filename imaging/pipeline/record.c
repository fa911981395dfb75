/* Records a batch of render jobs as one sequence of launches: decode, render, encode. */
#include <stdlib.h>

#include "imaging/jpeg/device/encode.h"
#include "imaging/pipeline/internal.h"

typedef struct {
    ce_band *band;
    img_jpeg_decode_item *decodes;
    img_render_item *renders;
    img_jpeg_encode_item *encodes;
    size_t decode_count, render_count, encode_count;
} batch;

static uint64_t window_of_bytes(ce_band *band, ce_buffer *buffer, size_t bytes, ce_access access)
{
    return ce_offset(band, ce_window(band, buffer, (ce_region){ .bytes = bytes }, access));
}

/* Of an image in a buffer, of which only this rectangle is transferred. */
static img_view window_of(ce_band *band, ce_buffer *buffer, size_t image, const img_plane *plane,
                          img_rect rect, ce_access access)
{
    if (!rect.height)
        return (img_view){ 0 };
    const ce_region region = { image + plane->offset + rect.y * plane->pitch + rect.x, rect.width,
                               rect.height, plane->pitch };
    const ce_arg window = ce_window(band, buffer, region, access);
    return img_view_of_part(ce_offset(band, window), window.pitch, rect.x, rect.y);
}

static void add_rows(batch *b, const img_slot *slot, img_range rows)
{
    const img_attempt *attempt = &slot->flight->attempt;
    const img_section *section = &slot->section;
    const img_chain *chain = &section->chain;
    const img_layout source = img_slot_source(slot);
    const img_layout target = img_shape_layout(img_chain_result(chain));
    ce_buffer *from = img_slot_reads_input(slot) ? attempt->input : attempt->output;
    const size_t table_bytes = slot->flight->plan->table_bytes;

    img_render_item *item = &b->renders[b->render_count++];
    *item =
        (img_render_item){ chain, rows,
                           .tables = window_of_bytes(b->band, attempt->input, table_bytes, CE_IN) };
    for (unsigned i = 0; i < source.plane_count; i++)
        item->source[i] = window_of(b->band, from, section->source, &source.planes[i],
                                    img_render_needs(chain, i, rows), CE_IN);
    for (unsigned i = 0; i < target.plane_count; i++)
        item->target[i] = window_of(b->band, attempt->output, section->target, &target.planes[i],
                                    img_render_fills(chain, i, rows), CE_OUT);
}

static void add_output(batch *b, const img_slot *slot, uint64_t tables, uint64_t source,
                       uint64_t destination)
{
    const img_output_plan *output = slot->plan;
    const uint64_t result = slot->coded ? img_scratch(b->band, output->layout.bytes) : destination;

    img_render_item *item = &b->renders[b->render_count++];
    *item = (img_render_item){ &output->chain, { 0, output->size.height }, .tables = tables };
    img_views_of(&slot->flight->plan->source, source, item->source);
    img_views_of(&output->layout, result, item->target);
    if (slot->coded)
        b->encodes[b->encode_count++] = (img_jpeg_encode_item){ &output->layout, &output->encoding,
                                                                result, destination, slot->bytes };
}

/* A whole request takes one upload and one download, since drivers take few commands a second. */
static void add_whole(batch *b, const img_flight *flight)
{
    const img_plan *plan = flight->plan;
    const img_attempt *attempt = &flight->attempt;
    const bool packed = attempt->route == IMG_ROUTE_DEVICE;
    const size_t upload = packed ? plan->table_bytes + attempt->packed.bytes : attempt->input_bytes;
    const uint64_t input = window_of_bytes(b->band, attempt->input, upload, CE_IN);
    const uint64_t output =
        window_of_bytes(b->band, attempt->output, attempt->output_bytes, CE_OUT);

    const uint64_t payload = input + plan->table_bytes;
    const uint64_t source = packed ? img_scratch(b->band, plan->source.bytes) : payload;
    if (packed)
        b->decodes[b->decode_count++] =
            (img_jpeg_decode_item){ &attempt->packed, payload, source, .verdict = output };
    for (const img_slot *slot = flight->slots; slot < flight->slots + plan->count; slot++)
        add_output(b, slot, input, source, output + slot->offset);
}

static const img_flight *flight_of(const ce_item *item)
{
    return ((const img_slot *)item->user)->flight;
}

void img_attempt_record(ce_band *band, const ce_item *items, size_t count)
{
    const img_pipeline *pipeline = flight_of(items)->pipeline;
    size_t outputs = count;
    for (size_t i = 0; i < count; i++)
        outputs += flight_of(&items[i])->attempt.whole ? flight_of(&items[i])->plan->count - 1 : 0;

    batch b = { band, .decodes = img_band_array(band, count, sizeof *b.decodes),
                .renders = img_band_array(band, outputs, sizeof *b.renders),
                .encodes = img_band_array(band, outputs, sizeof *b.encodes) };
    if (!b.decodes || !b.renders || !b.encodes)
        goto done;
    for (const ce_item *item = items; item < items + count; item++) {
        if (flight_of(item)->attempt.whole)
            add_whole(&b, flight_of(item));
        else
            add_rows(&b, item->user, (img_range){ (uint32_t)item->begin, (uint32_t)item->end });
    }
    if (b.decode_count)
        img_jpeg_record_decode(band, pipeline->jpeg_decode, b.decodes, b.decode_count);
    ce_program *render = pipeline->render;
    img_render_record(band, render ? render : pipeline->basic.program, b.renders, b.render_count);
    if (b.encode_count)
        img_jpeg_record_encode(band, pipeline->jpeg_encode, b.encodes, b.encode_count);
done:
    free(b.decodes);
    free(b.renders);
    free(b.encodes);
}
