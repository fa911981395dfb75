/* A scan's Huffman codes as a state machine, whose every step is the same few instructions.
 *
 * A state is a place in a block of the MCU. It names a table, in which the next bits find a move.
 * The move yields one or two coefficients, and leads to the next state. */
#ifndef IMG_JPEG_HOST_AUTOMATON_H
#define IMG_JPEG_HOST_AUTOMATON_H

#include "imaging/jpeg/header.h"

enum {
    IMG_JPEG_INDEX_BITS = 11,
    IMG_JPEG_MOVE_BITS = 18,   /* the most that a move in a table takes */
    IMG_JPEG_SYMBOL_BITS = 31, /* and any other */
    /* An advance by one coefficient. In quarters of a state, it is an index that x86 can scale. */
    IMG_JPEG_ONE_PLACE = 4,
    IMG_JPEG_END_OF_BLOCK = 64 * IMG_JPEG_ONE_PLACE,
};

/* Of the last symbol, only the code and the sign need lie in the index: its coefficient is all the
 * bits taken, as a number, plus `bias`. A move with one symbol has a harmless zero as its first. */
typedef struct {
    uint32_t fields; /* three in one word, since a step is short of loads and not of shifts */
    uint16_t first_advance;
    uint16_t advance; /* of both symbols */
} img_jpeg_move;

static inline uint32_t img_jpeg_move_fields(uint8_t bits, uint16_t bias, uint8_t first_value)
{
    return bits | (uint32_t)bias << 8 | (uint32_t)first_value << 24;
}

/* 0 if the symbol is too long for the table. */
static inline uint8_t img_jpeg_move_bits(uint32_t fields)
{
    return (uint8_t)fields;
}

static inline uint16_t img_jpeg_move_bias(uint32_t fields)
{
    return (uint16_t)(fields >> 8);
}

static inline int img_jpeg_move_first_value(uint32_t fields)
{
    return (int32_t)fields >> 24;
}

typedef struct {
    img_jpeg_move moves[1 << IMG_JPEG_INDEX_BITS];
    /* The canonical code, by length - 1: */
    uint16_t limits[16];  /* the first 16 bits that start with a longer code */
    uint16_t offsets[16]; /* from a code to its place in `symbols` */
    const uint8_t *symbols;
    bool dc;
} img_jpeg_table;

/* There is a state for each sum of advances. Those from 64 up all mean that the block has ended. */
typedef struct img_jpeg_state {
    const img_jpeg_table *table;
    const struct img_jpeg_state
        *origin;   /* of the next advance: itself, or the next block's start */
    size_t stride; /* in bytes: a block if it has ended, else 0 */
    size_t place;  /* in the block, of the coefficient that led here */
} img_jpeg_state;

typedef struct {
    /* For each component: DC, AC, and AC by single symbols, for where the first may end a block. */
    img_jpeg_table tables[3][3];
    img_jpeg_state states[IMG_JPEG_MAX_MCU_BLOCKS][2 * 64]; /* an MCU starts at the very first */
} img_jpeg_automaton;

/* It points into the header, which must be simple. A block holds only its first `block_size`
 * coefficients, and the others spoil the last of those. */
void img_jpeg_automaton_init(img_jpeg_automaton *, const img_jpeg_header *, unsigned block_size);

/* The move for the one symbol at the top of `window`, however long. If there is no such code, it
 * takes a bit and ends the block, and the result is false. */
bool img_jpeg_single_move(img_jpeg_move *out, const img_jpeg_table *, uint64_t window);

static inline const img_jpeg_state *img_jpeg_advance(const img_jpeg_state *from, size_t advance)
{
    const size_t bytes = advance * (sizeof *from / IMG_JPEG_ONE_PLACE);
    return (const img_jpeg_state *)((const char *)from + bytes);
}

#endif
