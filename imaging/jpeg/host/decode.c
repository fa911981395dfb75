/* Our own decoder for simple JPEGs: how a scan is shared out among the lanes.
 *
 * Restart segments can simply be dealt out. Without them, all lanes but the first start at a guess.
 * A Huffman decoder that starts anywhere soon falls into step, so the true decode goes on until it
 * is in a state that the next lane passed through, and takes that lane's work from there. */
#include "imaging/jpeg/decode.h"

#include "imaging/jpeg/host/progressive.h"
#include "imaging/jpeg/host/strip.h"
#include "imaging/jpeg/scan.h"

enum {
    LANES = IMG_JPEG_LANES,
    MIN_STRIP_BLOCKS = 128,
    MAX_STRIP_BLOCKS = 1024,
    STRIP_SLACK = IMG_JPEG_TURN_STEPS + IMG_JPEG_MAX_MCU_BLOCKS, /* to end a turn, then an MCU */
    MIN_DEALT_SEGMENTS = 4 * LANES,
    MAX_MARKS = 256,
    MIN_SHARE_BITS = 1024,
    MAX_SHARE_BITS = MAX_MARKS * IMG_JPEG_RUN_STEPS * 6, /* a step takes some eight bits */
    OVERLAP_BITS = 1024,                                 /* usually enough to fall into step */
};

_Static_assert(IMG_JPEG_RUN_BITS + 64 <= 8 * IMG_JPEG_SCAN_PADDING,
               "a run may pass the scan's end");

/* Where a lane was after a run. */
typedef struct {
    size_t position;
    const img_jpeg_state *origin;
    int16_t *block;
} mark;

typedef struct {
    img_jpeg_isa isa;
    img_jpeg_scan scan;
    img_jpeg_picture picture;
    img_jpeg_lane lanes[LANES];
    int16_t *strips[LANES];
    uint32_t strip_blocks;
    mark marks[LANES][MAX_MARKS];
    img_jpeg_automaton automaton;
    _Alignas(64) int16_t blocks[]; /* the strips; segment ends and unstuffed bytes follow */
} decoder;

/* A lane's part of the restart segments. */
typedef struct {
    img_jpeg_outlet outlet;
    uint32_t segment;
    const int16_t *goal; /* the end of that segment or of the strip */
} hand;

static uint32_t mcu_count(const img_jpeg_header *header)
{
    return header->mcus.width * header->mcus.height;
}

static size_t segment_start(const decoder *d, uint32_t segment)
{
    return segment ? 8 * (size_t)d->scan.segment_ends[segment - 1] : 0;
}

static uint32_t segment_mcu(const decoder *d, uint32_t segment)
{
    return IMG_MIN(segment * d->picture.interval, mcu_count(d->picture.header));
}

static img_jpeg_outlet open_outlet(const decoder *d, unsigned lane, uint32_t segment,
                                   uint32_t end_segment)
{
    return (img_jpeg_outlet){ .strip = d->strips[lane],
                              .pending = d->strips[lane],
                              .mcu = segment_mcu(d, segment),
                              .end_mcu = segment_mcu(d, end_segment) };
}

static bool is_open(const decoder *d, const img_jpeg_outlet *outlet)
{
    return outlet->mcu < outlet->end_mcu && !d->picture.spoilt;
}

static img_jpeg_lane *start_lane(decoder *d, unsigned lane, size_t position)
{
    d->lanes[lane] = (img_jpeg_lane){ position, d->automaton.states[0], d->strips[lane],
                                      d->strips[lane] + d->picture.block_size * d->strip_blocks };
    return &d->lanes[lane];
}

/* Where in a strip that is filled from its start an MCU will begin, or else where it is full. */
static const int16_t *place_of(const decoder *d, const img_jpeg_outlet *outlet, uint32_t mcu)
{
    const uint32_t room = d->strip_blocks / d->picture.header->mcu_blocks;
    return outlet->strip + IMG_MIN(mcu - outlet->mcu, room) * d->picture.mcu_size;
}

static void walk_to_block(const decoder *d, img_jpeg_lane *lane, size_t end, const int16_t *block)
{
    img_jpeg_lane_walk(lane, d->scan.bytes, end, block, SIZE_MAX);
}

static void set_goal(const decoder *d, hand *h, img_jpeg_lane *lane)
{
    h->goal = place_of(d, &h->outlet, segment_mcu(d, h->segment + 1));
    lane->limit =
        h->goal - IMG_MIN((IMG_JPEG_TURN_STEPS - 1) * d->picture.block_size, h->goal - lane->block);
}

static void reach_goal(decoder *d, hand *h, img_jpeg_lane *lane)
{
    img_jpeg_outlet *outlet = &h->outlet;
    const size_t end = segment_start(d, h->segment + 1);
    walk_to_block(d, lane, end, h->goal);
    const uint32_t mcu = outlet->mcu + (uint32_t)(h->goal - outlet->strip) / d->picture.mcu_size;
    if (mcu == segment_mcu(d, h->segment + 1)) {
        lane->position = end;
        h->segment++;
    }
    if (h->goal == place_of(d, outlet, outlet->end_mcu))
        img_jpeg_strip_drain(&d->picture, outlet, lane);
    set_goal(d, h, lane);
}

static void deal_segments(decoder *d, uint32_t segments)
{
    hand hands[LANES];
    for (uint32_t i = 0, first = 0; i < LANES; i++) {
        /* About as many bytes for each lane, and one segment at least. */
        uint32_t end = first + 1;
        while (end < segments - (LANES - 1 - i) &&
               d->scan.segment_ends[end - 1] <= (size_t)d->scan.size * (i + 1) / LANES)
            end++;
        hands[i] = (hand){ .outlet = open_outlet(d, i, first, end), .segment = first };
        set_goal(d, &hands[i], start_lane(d, i, segment_start(d, first)));
        first = end;
    }
    for (bool all_open = true; all_open;) {
        img_jpeg_lanes_run(d->lanes, d->scan.bytes, d->isa);
        for (unsigned i = 0; i < LANES; i++) {
            img_jpeg_lane *lane = &d->lanes[i];
            if (lane->position > segment_start(d, hands[i].segment + 1))
                d->picture.spoilt = true;
            else if (lane->block >= lane->limit)
                reach_goal(d, &hands[i], lane);
            all_open &= is_open(d, &hands[i].outlet);
        }
    }
    for (unsigned i = 0; i < LANES; i++) {
        while (is_open(d, &hands[i].outlet))
            reach_goal(d, &hands[i], &d->lanes[i]);
    }
}

/* Runs the lanes, `share` bits apart, until each is some way into the next one's share. Returns the
 * number of marks that each left. */
static unsigned run_ahead(decoder *d, size_t start, size_t share, size_t end)
{
    for (unsigned i = 0; i < LANES; i++)
        start_lane(d, i, start + i * share);
    unsigned count = 0;
    for (bool behind = true; behind && count < MAX_MARKS; count++) {
        for (unsigned i = 0; i < LANES; i++) {
            if (d->lanes[i].position + IMG_JPEG_RUN_BITS > end)
                return count;
        }
        if (!img_jpeg_lanes_run(d->lanes, d->scan.bytes, d->isa))
            return count;
        behind = false;
        for (unsigned i = 0; i < LANES; i++) {
            const img_jpeg_lane *lane = &d->lanes[i];
            d->marks[i][count] = (mark){ lane->position, lane->state->origin, lane->block };
            behind |= i + 1 < LANES && lane->position < start + (i + 1) * share + OVERLAP_BITS;
        }
    }
    return count;
}

/* In coefficients, from the start of the lane's block. */
static size_t rest_of_mcu(const decoder *d, const img_jpeg_outlet *outlet,
                          const img_jpeg_lane *lane)
{
    return d->picture.mcu_size - (lane->block - outlet->pending) % d->picture.mcu_size;
}

static void finish_and_drain(decoder *d, img_jpeg_outlet *outlet, img_jpeg_lane *lane, size_t end)
{
    walk_to_block(d, lane, end, lane->block + rest_of_mcu(d, outlet, lane));
    img_jpeg_strip_drain(&d->picture, outlet, lane);
}

/* Walks the true lane on until it meets one of the marks. NULL if it never does. */
static const mark *catch_up(decoder *d, img_jpeg_outlet *outlet, img_jpeg_lane *lane, size_t end,
                            const mark *marks, unsigned count)
{
    for (const mark *m = marks; m < marks + count && is_open(d, outlet);) {
        img_jpeg_lane_walk(lane, d->scan.bytes, end, lane->limit, m->position);
        if (lane->position == m->position && lane->state->origin == m->origin)
            return m;
        if (lane->position < m->position)
            finish_and_drain(d, outlet, lane, end);
        else
            m++;
    }
    return NULL;
}

/* Decodes about a share for each lane, from one MCU's start to another's, which it returns. */
static size_t guess_round(decoder *d, img_jpeg_outlet *outlet, size_t start, size_t share,
                          size_t end)
{
    const unsigned count = run_ahead(d, start, share, end);
    img_jpeg_lane *lane = &d->lanes[0];
    for (unsigned i = 1; i < LANES; i++) {
        img_jpeg_lane *next = &d->lanes[i];
        const mark *met = catch_up(d, outlet, lane, end, d->marks[i], count);
        /* The next lane may have misread the start of this block, so change over between MCUs. */
        const size_t rest = rest_of_mcu(d, outlet, lane);
        if (met && (size_t)(next->block - met->block) >= rest) {
            finish_and_drain(d, outlet, lane, end);
            outlet->strip = d->strips[i];
            outlet->pending = met->block + rest;
            lane = next;
        } else {
            img_jpeg_strip_clear(d->strips[i], next->block + d->picture.block_size);
        }
    }
    finish_and_drain(d, outlet, lane, end);
    outlet->pending = outlet->strip = d->strips[0];
    return lane->position;
}

/* The bits that should fill two thirds of a strip, evened out so that the last round is whole. */
static size_t choose_share(const decoder *d, size_t recent_bits, size_t recent_mcus, size_t room)
{
    const size_t recent_blocks = recent_mcus * d->picture.header->mcu_blocks;
    const size_t wanted = recent_bits * (d->strip_blocks * 2 / 3) / recent_blocks;
    const size_t share = IMG_MAX(IMG_MIN(wanted, MAX_SHARE_BITS), MIN_SHARE_BITS);
    return room / img_round_up(img_div_up(room, share), LANES);
}

static void guess_segment(decoder *d, uint32_t segment)
{
    img_jpeg_outlet outlet = open_outlet(d, 0, segment, segment + 1);
    const size_t end = segment_start(d, segment + 1);
    size_t position = segment_start(d, segment);
    size_t recent_bits = end - position, recent_mcus = outlet.end_mcu - outlet.mcu;
    while (is_open(d, &outlet) && end - position >= LANES * MIN_SHARE_BITS + IMG_JPEG_RUN_BITS) {
        const size_t room = end - position - IMG_JPEG_RUN_BITS;
        const size_t share = choose_share(d, recent_bits, recent_mcus, room);
        const uint32_t mcu = outlet.mcu;
        recent_bits = guess_round(d, &outlet, position, share, end) - position;
        recent_mcus = outlet.mcu - mcu;
        position += recent_bits;
    }
    img_jpeg_lane *lane = start_lane(d, 0, position);
    while (is_open(d, &outlet)) {
        walk_to_block(d, lane, end, place_of(d, &outlet, outlet.end_mcu));
        img_jpeg_strip_drain(&d->picture, &outlet, lane);
    }
}

/* Strips must be cleared before use, so a small picture gets small ones. */
static uint32_t strip_blocks(const img_jpeg_header *header)
{
    const uint32_t half = mcu_count(header) * header->mcu_blocks / 2;
    return IMG_MAX(IMG_MIN(half, MAX_STRIP_BLOCKS), MIN_STRIP_BLOCKS);
}

static size_t strip_size(const img_jpeg_header *header, size_t block_size)
{
    return block_size * (strip_blocks(header) + STRIP_SLACK);
}

size_t img_jpeg_host_bytes(const img_jpeg_header *header)
{
    if (header->layered)
        return img_jpeg_progressive_bytes(header);
    return sizeof(decoder) + LANES * strip_size(header, 64) * sizeof(int16_t) +
           img_jpeg_segment_count(header) * sizeof(uint32_t) + img_jpeg_scan_capacity(header);
}

static void prepare(decoder *d, const img_jpeg_header *header, img_jpeg_scale scale,
                    const img_image *out)
{
    img_jpeg_picture *picture = &d->picture;
    *picture = (img_jpeg_picture){
        .header = header,
        .interval = header->restart_interval ? header->restart_interval : mcu_count(header),
    };
    for (unsigned i = 0; i < header->component_count; i++) {
        img_jpeg_plane_init(&picture->planes[i], &header->components[i], scale.sides[i], out, i,
                            d->isa);
        picture->block_size =
            IMG_MAX(picture->block_size, img_jpeg_block_size(&picture->planes[i].idct));
    }
    picture->mcu_size = picture->block_size * header->mcu_blocks;
    img_jpeg_automaton_init(&d->automaton, header, picture->block_size);

    const size_t size = strip_size(header, picture->block_size);
    d->strip_blocks = strip_blocks(header);
    for (unsigned i = 0; i < LANES; i++)
        d->strips[i] = d->blocks + i * size;
    img_jpeg_strip_clear(d->blocks, d->blocks + LANES * size);
}

bool img_jpeg_decode_host_using(img_jpeg_isa isa, const img_jpeg_header *header,
                                img_jpeg_scale scale, void *workspace, const img_image *out)
{
    if (header->layered)
        return img_jpeg_decode_progressive(isa, header, scale, workspace, out);
    const uint32_t segments = img_jpeg_segment_count(header);
    decoder *d = workspace;
    d->scan.segment_ends = (uint32_t *)(d->blocks + LANES * strip_size(header, 64));
    d->scan.bytes = (uint8_t *)(d->scan.segment_ends + segments);
    if (!img_jpeg_unstuff_using(isa, header, &d->scan))
        return false;

    d->isa = isa;
    prepare(d, header, scale, out);
    if (segments >= MIN_DEALT_SEGMENTS) {
        deal_segments(d, segments);
    } else {
        for (uint32_t segment = 0; segment < segments; segment++)
            guess_segment(d, segment);
    }
    return !d->picture.spoilt;
}

bool img_jpeg_decode_host(const img_jpeg_header *header, img_jpeg_scale scale, void *workspace,
                          const img_image *out)
{
    return img_jpeg_decode_host_using(img_jpeg_best_isa(), header, scale, workspace, out);
}
