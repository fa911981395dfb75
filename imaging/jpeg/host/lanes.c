#include "imaging/jpeg/host/lanes.h"

#include <endian.h>
#include <string.h>

_Static_assert((IMG_JPEG_TURN_STEPS * IMG_JPEG_MOVE_BITS) <= 56, "a turn must fit in a window");

/* The part of a lane that lives in registers. */
typedef struct {
    uint64_t window; /* 56 bits or more when loaded, then a 1 that shows how far they have moved */
    const img_jpeg_state *state;
    int16_t *block;
} cursor;

IMG_JPEG_INLINE uint64_t load_window(const uint8_t *bytes, size_t position)
{
    uint64_t word;
    memcpy(&word, bytes + position / 8, sizeof word);
    return (be64toh(word) | 1) << position % 8;
}

IMG_JPEG_INLINE cursor resume(const img_jpeg_lane *lane, const uint8_t *bytes)
{
    return (cursor){ load_window(bytes, lane->position), lane->state, lane->block };
}

IMG_JPEG_INLINE void save_position(img_jpeg_lane *lane, const cursor *c)
{
    lane->position = lane->position / 8 * 8 + (unsigned)__builtin_ctzll(c->window);
}

IMG_JPEG_INLINE void save_progress(img_jpeg_lane *lane, const cursor *c)
{
    lane->state = c->state;
    lane->block = c->block;
}

IMG_JPEG_INLINE void apply(cursor *c, const img_jpeg_move *move)
{
    const uint32_t fields = move->fields;
    /* Shifts ignore all but six bits of their count, so these masks cost nothing. */
    const uint64_t taken = c->window >> (-fields % 64);
    const img_jpeg_state *origin = c->state->origin;
    c->state = img_jpeg_advance(origin, move->advance);
    c->block[img_jpeg_advance(origin, move->first_advance)->place] =
        (int16_t)img_jpeg_move_first_value(fields);
    c->block[c->state->place] = (int16_t)(taken + img_jpeg_move_bias(fields));
    c->block = (int16_t *)((char *)c->block + c->state->stride);
    c->window <<= fields % 64;
}

/* For the few symbols that are not in the tables. */
static __attribute__((noinline)) void long_step(img_jpeg_lane *lane, const uint8_t *bytes)
{
    cursor c = resume(lane, bytes);
    img_jpeg_move move;
    const bool known = img_jpeg_single_move(&move, c.state->table, c.window);
    apply(&c, &move);
    if (!known)
        lane->block[0] = IMG_JPEG_SPOILT;
    save_position(lane, &c);
    save_progress(lane, &c);
}

IMG_JPEG_INLINE void step(cursor *c, img_jpeg_lane *lane, const uint8_t *bytes)
{
    const img_jpeg_move *move = &c->state->table->moves[c->window >> (64 - IMG_JPEG_INDEX_BITS)];
    if (__builtin_expect(img_jpeg_move_bits(move->fields) != 0, 1)) {
        apply(c, move);
        return;
    }
    save_position(lane, c);
    save_progress(lane, c);
    long_step(lane, bytes);
    *c = resume(lane, bytes);
}

/* Unless every loop over the lanes is unrolled early, the cursors end up in memory. */
IMG_JPEG_INLINE bool take_turns(img_jpeg_lane *lanes, const uint8_t *bytes)
{
    cursor c[IMG_JPEG_LANES];
#pragma GCC unroll 8
    for (unsigned i = 0; i < IMG_JPEG_LANES; i++)
        c[i] = resume(&lanes[i], bytes);
    unsigned turns = IMG_JPEG_RUN_TURNS;
    for (; turns; turns--) {
#pragma GCC unroll 8
        for (unsigned i = 0; i < IMG_JPEG_LANES; i++) {
            if (c[i].block >= lanes[i].limit)
                goto stop;
            c[i].window = load_window(bytes, lanes[i].position);
        }
#pragma GCC unroll 8
        for (unsigned n = 0; n < IMG_JPEG_TURN_STEPS; n++) {
#pragma GCC unroll 8
            for (unsigned i = 0; i < IMG_JPEG_LANES; i++)
                step(&c[i], &lanes[i], bytes);
        }
#pragma GCC unroll 8
        for (unsigned i = 0; i < IMG_JPEG_LANES; i++)
            save_position(&lanes[i], &c[i]);
    }
stop:
#pragma GCC unroll 8
    for (unsigned i = 0; i < IMG_JPEG_LANES; i++)
        save_progress(&lanes[i], &c[i]);
    return !turns;
}

static bool run(img_jpeg_lane *lanes, const uint8_t *bytes)
{
    return take_turns(lanes, bytes);
}

#ifdef IMG_JPEG_TARGET_AVX2
/* The gain is from BMI2's shifts. */
IMG_JPEG_TARGET_AVX2 static bool run_avx2(img_jpeg_lane *lanes, const uint8_t *bytes)
{
    return take_turns(lanes, bytes);
}
#endif

bool img_jpeg_lanes_run(img_jpeg_lane *lanes, const uint8_t *bytes, img_jpeg_isa isa)
{
    return IMG_JPEG_CHOOSE(isa, run)(lanes, bytes);
}

void img_jpeg_lane_walk(img_jpeg_lane *lane, const uint8_t *bytes, size_t end, const int16_t *block,
                        size_t position)
{
    cursor c = resume(lane, bytes);
    while (c.block < block && lane->position < position) {
        int16_t *filling = c.block;
        c.window = load_window(bytes, lane->position);
        step(&c, lane, bytes);
        save_position(lane, &c);
        if (lane->position > end) {
            filling[0] = IMG_JPEG_SPOILT;
            lane->position = end;
        }
    }
    save_progress(lane, &c);
}
