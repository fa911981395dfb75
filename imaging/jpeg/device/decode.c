/* The host's half of the device's decoder: packing files, and recording the launches. */
#include "imaging/jpeg/device/decode.h"

#include <string.h>

#include "imaging/jpeg/scan.h"
#include "imaging/jpeg/standard.h"
#include "imaging/ops/tasks.h"

enum { READ_AHEAD = 16 }; /* bytes past the scan that the kernels load */

_Static_assert(sizeof(jpeg_code) == sizeof(img_jpeg_huffman), "codes are copied whole");
_Static_assert((int)READ_AHEAD <= IMG_JPEG_SCAN_PADDING, "what is loaded must have been written");

static size_t words_offset(const img_jpeg_header *header)
{
    const size_t ends = img_jpeg_segment_count(header) * sizeof(uint32_t);
    return img_round_up(sizeof(jpeg_preamble) + ends, CE_ALIGN);
}

size_t img_jpeg_pack_capacity(const img_jpeg_header *header)
{
    return words_offset(header) + img_jpeg_scan_capacity(header);
}

/* Finds the component's codes among the first `*count` codings, or adds them. */
static uint32_t share_coding(jpeg_preamble *preamble, uint32_t *count,
                             const img_jpeg_component *component)
{
    memcpy(&preamble->codes[*count][0], &component->dc, sizeof(jpeg_code));
    memcpy(&preamble->codes[*count][1], &component->ac, sizeof(jpeg_code));
    uint32_t coding = 0;
    while (memcmp(preamble->codes[coding], preamble->codes[*count], sizeof *preamble->codes) != 0)
        coding++;
    *count += coding == *count;
    return coding;
}

static void describe_components(jpeg_shape *shape, jpeg_preamble *preamble,
                                const img_jpeg_header *header, img_jpeg_scale scale)
{
    const img_layout layout = img_jpeg_layout(header, scale);
    for (unsigned i = 0, slot = 0; i < header->component_count; i++) {
        const img_jpeg_component *component = &header->components[i];
        const img_size blocks = img_jpeg_blocks(component);
        jpeg_plane *plane = &shape->planes[i];
        *plane = (jpeg_plane){
            .offset = layout.planes[i].offset,
            .pitch = layout.planes[i].pitch,
            .columns = blocks.width,
            .blocks = blocks.width * blocks.height,
            .first_group = shape->plane_groups,
            .h = component->h,
            .v = component->v,
            .first_slot = slot,
            .coding = share_coding(preamble, &shape->codings, component),
        };
        shape->plane_groups += img_div_up(plane->blocks, JPEG_GROUP_BLOCKS);
        for (; slot < plane->first_slot + plane->h * plane->v; slot++) {
            shape->slot_components |= i << 2 * slot;
            shape->slot_codings |= plane->coding << 2 * slot;
        }

        jpeg_transform *transform = &preamble->transforms[i];
        img_jpeg_idct_init(&transform->idct, component, scale.sides[i]);
        for (unsigned z = 0; z < 64; z++)
            transform->quantizers[z] = component->quant[img_jpeg_zigzag[z]];
    }
    for (unsigned i = header->component_count; i < JPEG_COMPONENTS; i++)
        shape->planes[i].first_group = shape->plane_groups;
    /* With one coding nothing in the bits tells blocks apart, so states must not either. */
    shape->period = shape->codings == 1 ? 1 : header->mcu_blocks;
}

static uint64_t take(uint64_t *offset, size_t count, size_t size)
{
    const uint64_t start = *offset;
    *offset += img_round_up(count * size, CE_ALIGN);
    return start;
}

/* Lays out the task's working memory from `offset`, and returns where it ends. */
static uint64_t place_scratch(jpeg_decode_task *task, uint64_t offset)
{
    const size_t pieces = task->shape.pieces, codes = 2 * task->shape.codings;
    task->skips = take(&offset, codes, JPEG_LOOKUP_SIZE * sizeof(uint16_t));
    task->lookups = take(&offset, codes, sizeof(jpeg_lookup));
    task->pieces = take(&offset, pieces, sizeof(jpeg_piece));
    task->segments = take(&offset, pieces, sizeof(uint32_t));
    task->explored = take(&offset, img_div_up(pieces, JPEG_ZONE), sizeof(uint8_t));
    task->legs = take(&offset, img_div_up(pieces, JPEG_LEG), sizeof(jpeg_leg));
    task->waves = take(&offset, pieces, sizeof(jpeg_wave[2]));
    task->dc_sums = take(&offset, pieces, sizeof(uint16_t[4]));
    task->totals = take(&offset, pieces, sizeof(uint32_t[4]));
    task->blocks = take(&offset, task->shape.blocks, sizeof(uint32_t[2]));
    return offset;
}

bool img_jpeg_pack(img_jpeg_packed *out, const img_jpeg_header *header, img_jpeg_scale scale,
                   void *memory)
{
    jpeg_preamble *preamble = memory;
    const size_t offset = words_offset(header);
    img_jpeg_scan scan = { (uint8_t *)memory + offset, .segment_ends = (uint32_t *)(preamble + 1) };
    if (!img_jpeg_unstuff(header, &scan) || !scan.size)
        return false;

    const uint32_t mcus = header->mcus.width * header->mcus.height;
    const uint32_t interval = header->restart_interval ? header->restart_interval : mcus;
    jpeg_decode_task task = { .shape = {
                                  .words_offset = offset,
                                  .vectors = img_div_up(scan.size, sizeof(uint32_t[4])),
                                  .pieces = img_div_up(scan.size, JPEG_PIECE_BITS / 8),
                                  .segments = img_jpeg_segment_count(header),
                                  .segment_blocks = interval * header->mcu_blocks,
                                  .blocks = mcus * header->mcu_blocks,
                                  .mcu_columns = header->mcus.width,
                                  .mcu_blocks = header->mcu_blocks,
                              } };
    describe_components(&task.shape, preamble, header, scale);
    memcpy(preamble->zigzag, img_jpeg_zigzag, sizeof preamble->zigzag);
    *out = (img_jpeg_packed){ header, scale, .bytes = offset + scan.size + READ_AHEAD,
                              .scratch_bytes = place_scratch(&task, 0), .shape = task.shape };
    return true;
}

static const jpeg_shape *shape_of(const void *task)
{
    return &((const jpeg_decode_task *)task)->shape;
}

static uint32_t one_group(const void *task)
{
    (void)task;
    return 1;
}

static uint32_t scan_groups(const void *task)
{
    (void)task;
    return JPEG_SCAN_GROUPS;
}

static uint32_t coding_groups(const void *task)
{
    return shape_of(task)->codings;
}

static uint32_t settle_groups(const void *task)
{
    const uint32_t pieces = shape_of(task)->pieces;
    return pieces <= JPEG_LEAD ? 1 : img_div_up(pieces - JPEG_LEAD, JPEG_GROUP - JPEG_LEAD);
}

static uint32_t zone_groups(const void *task)
{
    return img_div_up(shape_of(task)->pieces, JPEG_ZONE);
}

static uint32_t piece_groups(const void *task)
{
    return img_div_up(shape_of(task)->pieces, JPEG_GROUP);
}

static uint32_t plane_groups(const void *task)
{
    return shape_of(task)->plane_groups;
}

void img_jpeg_record_decode(ce_band *band, ce_program *program, const img_jpeg_decode_item *items,
                            size_t count)
{
    const img_tasks tasks = img_tasks_create(band, program, count, sizeof(jpeg_decode_task));
    jpeg_decode_task *task = tasks.entries;
    if (!task)
        return;
    for (const img_jpeg_decode_item *item = items; item < items + count; item++, task++) {
        task->input = item->input;
        task->planes = item->planes;
        task->verdict = item->verdict;
        task->shape = item->packed->shape;
        place_scratch(task, ce_offset(band, ce_scratch(band, item->packed->scratch_bytes)));
    }

    img_tasks_launch(&tasks, "jpeg_build_codes", JPEG_GROUP, coding_groups);
    img_tasks_launch(&tasks, "jpeg_settle", JPEG_GROUP, settle_groups);
    img_tasks_launch(&tasks, "jpeg_explore", JPEG_GROUP, zone_groups);
    img_tasks_launch(&tasks, "jpeg_repair", JPEG_GROUP, one_group);
    img_tasks_launch(&tasks, "jpeg_sum_blocks", JPEG_SCAN_GROUP, scan_groups);
    img_tasks_launch(&tasks, "jpeg_index", JPEG_GROUP, piece_groups);
    img_tasks_launch(&tasks, "jpeg_sum_dc", JPEG_SCAN_GROUP, scan_groups);
    img_tasks_launch(&tasks, "jpeg_decode_blocks", JPEG_GROUP, plane_groups);
}
