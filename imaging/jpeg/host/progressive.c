/* It takes only a progression that gives each bit of each coefficient once, and in order. */
#include "imaging/jpeg/host/progressive.h"

#include "imaging/jpeg/host/layers.h"

enum { MAX_LAYERS = 64 };

typedef struct {
    img_jpeg_isa isa;
    img_jpeg_grid grids[IMG_MAX_PLANES];
    uint32_t *segment_ends;
    size_t max_segments;
    uint8_t *bytes;
    /* For each component: the coefficients that have been given at all, and down to each bit. */
    uint64_t started[IMG_MAX_PLANES], down_to[IMG_MAX_PLANES][IMG_JPEG_MAX_LOW_BIT + 2];
    unsigned layers, whole_components;
    const ce_cancellation *cancellation;
} decoder;

/* A restart marker takes two bytes. */
static size_t max_segments(const img_jpeg_header *header)
{
    const size_t blocks = (size_t)header->mcus.width * header->mcus.height * header->mcu_blocks;
    return IMG_MIN(blocks, header->scan.size / 2 + 1);
}

size_t img_jpeg_progressive_bytes(const img_jpeg_header *header)
{
    size_t bytes = max_segments(header) * sizeof(uint32_t) + img_jpeg_scan_capacity(header);
    for (unsigned i = 0; i < header->component_count; i++)
        bytes += img_jpeg_grid_bytes(&header->components[i]);
    return bytes;
}

static bool comes_next(decoder *d, const img_jpeg_layer *layer, unsigned component)
{
    const uint64_t band = img_jpeg_layer_band(layer);
    uint64_t *started = &d->started[component], *down_to = d->down_to[component] + layer->low_bit;
    if (band & (layer->refines ? ~down_to[1] : *started))
        return false;
    *started |= band;
    down_to[0] |= band;
    down_to[1] &= ~band;
    d->whole_components += !layer->low_bit && down_to[0] == UINT64_MAX;
    return true;
}

/* Stops as soon as the picture is whole, as the library's route does. */
static img_jpeg_verdict add_layer(void *user, const img_jpeg_layer *layer, const uint8_t **end)
{
    decoder *d = user;
    for (unsigned i = 0; i < layer->count; i++) {
        if (!comes_next(d, layer, layer->members[i]))
            return IMG_JPEG_IRREGULAR;
    }
    img_jpeg_scan scan = { .bytes = d->bytes, .segment_ends = d->segment_ends };
    if (++d->layers > MAX_LAYERS || ce_cancelled(d->cancellation) ||
        img_jpeg_segment_count(&layer->header) > d->max_segments ||
        !img_jpeg_unstuff_using(d->isa, &layer->header, &scan) ||
        !img_jpeg_layer_decode(d->isa, layer, &scan, d->grids))
        return IMG_JPEG_IRREGULAR;
    *end = scan.source_end;
    return d->whole_components == layer->header.component_count ? IMG_JPEG_WHOLE : IMG_JPEG_MORE;
}

bool img_jpeg_decode_progressive(img_jpeg_isa isa, const img_jpeg_header *header,
                                 img_jpeg_scale scale, void *workspace, const img_image *out)
{
    decoder d = { isa, .max_segments = max_segments(header), .cancellation = header->cancellation };
    uint8_t *memory = workspace;
    for (unsigned i = 0; i < header->component_count; i++) {
        img_jpeg_grid_init(&d.grids[i], &header->components[i], scale.sides[i], memory);
        memory += img_jpeg_grid_bytes(&header->components[i]);
    }
    d.segment_ends = (uint32_t *)memory;
    d.bytes = (uint8_t *)(d.segment_ends + d.max_segments);
    if (!img_jpeg_each_layer(header, add_layer, &d))
        return false;
    for (unsigned i = 0; i < header->component_count; i++) {
        img_jpeg_plane plane;
        img_jpeg_plane_init(&plane, &header->components[i], scale.sides[i], out, i, isa);
        img_jpeg_grid_transform(&d.grids[i], &plane);
    }
    return true;
}
