/* Blocks to samples, one item a block. Each decodes only as far as the last coefficient that its
 * size needs, and follows kernels/jpeg_idct.h. Only files that passed jpeg_index get here. */

/* An item's coefficient [v][u]. Items lie side by side, and so in different banks. */
#define CELL(cells, v, u) (cells)[(8 * (v) + (u)) * JPEG_GROUP]

enum { INNER, RIGHT, BOTTOM };

typedef struct {
    ushort heads[JPEG_LOOKUP_SIZE] __attribute__((aligned(16)));
    int8 bases[3][8];
    uint places[64]; /* by zigzag index: the quantiser, and the offset of the cell above it */
} plane_tables;

static void stage_tables(local plane_tables *tables, global const jpeg_preamble *preamble,
                         uint component, global const jpeg_lookup *lookup)
{
    global const jpeg_transform *transform = &preamble->transforms[component];
    const uint item = get_local_id(0);
    for (uint i = item; i < JPEG_LOOKUP_SIZE / 8; i += JPEG_GROUP)
        ((local uint4 *)tables->heads)[i] = ((global const uint4 *)lookup->heads)[i];
    if (item < 64) {
        const uint row = item / 8, column = item % 8;
        ((local int *)tables->bases[INNER])[item] = transform->idct.inner[row][column];
        ((local int *)tables->bases[RIGHT])[item] = transform->idct.right[row][column];
        ((local int *)tables->bases[BOTTOM])[item] = transform->idct.bottom[row][column];
        tables->places[item] = transform->quantizers[item] | preamble->zigzag[item] * JPEG_GROUP
                                                                 << 16;
    }
}

/* `totals` points to the component's first. */
static int read_dc(global const uint *totals, uint2 note)
{
    const uint piece = (note.x - (note.y >> 16 & 255)) / JPEG_PIECE_BITS;
    return (short)(note.y + (note.y & BLOCK_RELATIVE ? totals[4 * piece] : 0));
}

static void put_coefficient(local short *cells, uint place, int value)
{
    cells[place >> 16] = jpeg_dequantize(value, place & 0xFFFF);
}

static void read_ac(local short *cells, local const plane_tables *tables,
                    global const jpeg_lookup *lookup, global const uint *words, uint position,
                    uint last)
{
    words += position / 32;
    /* `next` stays as it is stored, so that nothing waits for its load. */
    bit_window window = { position % 32, big_endian(words[0]), big_endian(words[1]), words[2] };
    for (uint zigzag = 0; zigzag < last;) {
        const uint bits = peek(&window);
        const uint symbol =
            finish_symbol(lookup, tables->heads[bits >> (32 - JPEG_LOOKUP_BITS)], bits);
        if (symbol_ends_block(symbol))
            break;
        if (slide(&window, symbol_bits(symbol))) {
            window.low = big_endian(window.low);
            window.next = words[window.position / 32 + 2];
        }
        zigzag += symbol_run(symbol) + 1;
        put_coefficient(cells, tables->places[zigzag], symbol_value(symbol, bits));
    }
}

/* The first `terms` of a row or a column, which is 4 or 8. */
static int8 load_line(local const short *cell, uint step, uint terms)
{
    const int4 low = (int4)(cell[0], cell[step], cell[2 * step], cell[3 * step]);
    if (terms == 4)
        return (int8)(low, (int4)0);
    return (int8)(low, cell[4 * step], cell[5 * step], cell[6 * step], cell[7 * step]);
}

static int weigh_line(int8 line, local const int8 *weights, uint terms)
{
    int4 products = line.lo * ((local const int4 *)weights)[0];
    if (terms == 8)
        products += line.hi * ((local const int4 *)weights)[1];
    return products.x + products.y + products.z + products.w;
}

/* Both passes make four outputs at a time. Unrolled further, they would hold whole bases in a GPU's
 * registers, and fewer groups would fit. */
#define FOR_FOURS(first, side, terms) \
    _Pragma("unroll 1") for (uint first = 0; first < (terms == 4 ? 4 : side); first += 4)

static inline __attribute__((always_inline)) void
transform_column(local short *cells, local const int8 *down, uint side, uint terms)
{
    const int8 column = load_line(cells, 8 * JPEG_GROUP, terms);
    FOR_FOURS(first, side, terms)
    {
#pragma unroll
        for (uint i = 0; i < 4; i++) {
            if (first + i < side)
                CELL(cells, first + i, 0) =
                    jpeg_idct_middle(weigh_line(column, &down[first + i], terms));
        }
    }
}

static inline __attribute__((always_inline)) void transform_row(global uchar *out,
                                                                local const short *cells,
                                                                local const int8 *across, uint side,
                                                                uint terms)
{
    const int8 row = load_line(cells, JPEG_GROUP, terms);
    FOR_FOURS(first, side, terms)
    {
        uint samples[4];
#pragma unroll
        for (uint i = 0; i < 4; i++)
            samples[i] = jpeg_idct_sample(weigh_line(row, &across[first + i], terms));
        if (side % 4 == 0) {
            *(global uchar4 *)(out + first) =
                (uchar4)(samples[0], samples[1], samples[2], samples[3]);
            continue;
        }
#pragma unroll
        for (uint i = 0; i < 4; i++) {
            if (first + i < side)
                out[first + i] = samples[i];
        }
    }
}

/* `terms` is a constant. Cells that a basis gives no weight may hold anything. */
static inline __attribute__((always_inline)) void
transform_block(global uchar *out, uint pitch, local short *cells, local const int8 *down,
                local const int8 *across, uint side, uint columns, uint terms)
{
#pragma unroll 1
    for (uint u = 0; u < columns; u++)
        transform_column(&CELL(cells, 0, u), down, side, terms);
#pragma unroll 1
    for (uint y = 0; y < side; y++, out += pitch)
        transform_row(out, &CELL(cells, y, 0), across, side, terms);
}

static void clear_cells(local short *cells, uint terms)
{
#pragma unroll
    for (uint i = 0; i < 16; i++)
        CELL(cells, i / 4, i % 4) = 0;
    if (terms == 8) {
#pragma unroll
        for (uint i = 16; i < 64; i++)
            CELL(cells, i < 32 ? i / 4 - 4 : i / 8, i < 32 ? i % 4 + 4 : i % 8) = 0;
    }
}

/* The zigzag index of the coefficient [side - 1][side - 1]. */
static uint last_needed(uint side)
{
    return side <= 4 ? 2 * side * (side - 1) : 63 - 2 * (8 - side) * (9 - side);
}

static uint block_number(const jpeg_plane *plane, uint mcu_columns, uint mcu_blocks, uint column,
                         uint row)
{
    const uint mcu = row / plane->v * mcu_columns + column / plane->h;
    return mcu * mcu_blocks + plane->first_slot + row % plane->v * plane->h + column % plane->h;
}

/* A group takes a run of one plane's blocks, by rows. */
TASK_KERNEL(jpeg_decode_blocks, JPEG_GROUP)
{
    local plane_tables tables;
    local short all_cells[64 * JPEG_GROUP];
    FIND_GIVEN_TASK(jpeg_decode_task);
    global const jpeg_shape *shape = &task->shape;
    const uint component =
        (group >= shape->planes[1].first_group) + (group >= shape->planes[2].first_group);
    const jpeg_plane plane = shape->planes[component];
    global const jpeg_preamble *preamble = AT(jpeg_preamble, task->input);
    global const jpeg_lookup *lookup = AT(jpeg_lookup, task->lookups) + 2 * plane.coding + 1;
    global const jpeg_idct *idct = &preamble->transforms[component].idct;
    const uint side = idct->side, cut_column = idct->cut_column, cut_row = idct->cut_row;
    const uint first = (group - plane.first_group) * JPEG_GROUP_BLOCKS, item = get_local_id(0);
    const uint end = *AT(uint, task->verdict) ? 0 : min(first + JPEG_GROUP_BLOCKS, plane.blocks);
    const uint mcu_columns = shape->mcu_columns, mcu_blocks = shape->mcu_blocks;
    global const uint2 *notes = AT(uint2, task->blocks);
    global const uint *totals = AT(uint, task->totals) + component,
                      *words = stream_words(arena, task);
    global uchar *samples = AT(uchar, task->planes + plane.offset);
    stage_tables(&tables, preamble, component, lookup);
    barrier(CLK_LOCAL_MEM_FENCE);

    /* Two cells share a bank, so they go to items that do not run together. */
    local short *cells = all_cells + item % (JPEG_GROUP / 2) * 2 + item / (JPEG_GROUP / 2);
    for (uint i = first + item; i < end; i += JPEG_GROUP) {
        const uint column = i % plane.columns, row = i / plane.columns;
        const uint2 note = notes[block_number(&plane, mcu_columns, mcu_blocks, column, row)];
        const int dc = read_dc(totals, note);
        const uint reach = column == cut_column || row == cut_row ? 8 : side;
        clear_cells(cells, reach <= 4 ? 4 : 8);
        read_ac(cells, &tables, lookup, words, note.x, last_needed(reach));
        put_coefficient(cells, tables.places[0], dc);

        global uchar *out = samples + ((ulong)row * plane.pitch + column) * side;
        local const int8 *down = tables.bases[row == cut_row ? BOTTOM : INNER];
        local const int8 *across = tables.bases[column == cut_column ? RIGHT : INNER];
        if (reach <= 4)
            transform_block(out, plane.pitch, cells, down, across, side, reach, 4);
        else
            transform_block(out, plane.pitch, cells, down, across, side, reach, 8);
    }
}
