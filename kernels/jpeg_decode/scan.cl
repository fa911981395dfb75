/* Running sums over a file's pieces, which start afresh where a segment does. A term has three
 * numbers, and a fourth that is not zero if earlier terms no longer count. */

static uint4 add_term(uint4 sum, uint4 term)
{
    return term.w ? term : sum + term;
}

/* Adds four terms, and gives the sum before each. */
static uint4 add_terms(uint4 sum, ushort16 terms, uint4 before[4])
{
    before[0] = sum;
    before[1] = add_term(before[0], convert_uint4(terms.s0123));
    before[2] = add_term(before[1], convert_uint4(terms.s4567));
    before[3] = add_term(before[2], convert_uint4(terms.s89ab));
    return add_term(before[3], convert_uint4(terms.scdef));
}

/* Gives each piece the sum of the terms before it. Each item takes a run of them, by fours: both
 * arrays are padded. Storing is the slow part, so every group adds up everything, and stores only
 * the runs of some of its items. */
static void scan_terms(global uint4 *totals, global const ushort16 *terms, uint pieces, uint group,
                       local uint4 sums[2][JPEG_SCAN_GROUP])
{
    const uint item = get_local_id(0), count = (pieces + 3) / 4;
    const uint share = (count + JPEG_SCAN_GROUP - 1) / JPEG_SCAN_GROUP;
    const uint begin = min(item * share, count), end = min(begin + share, count);
    uint4 sum = 0, before[4];
    for (uint i = begin; i < end; i++)
        sum = add_terms(sum, terms[i], before);

    uint side = 0;
    sums[side][item] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint distance = 1; distance < JPEG_SCAN_GROUP; distance *= 2) {
        if (item >= distance)
            sum = add_term(sums[side][item - distance], sum);
        side ^= 1;
        sums[side][item] = sum;
        barrier(CLK_LOCAL_MEM_FENCE);
    }

    const bool stores = item / (JPEG_SCAN_GROUP / JPEG_SCAN_GROUPS) == group;
    sum = item ? sums[side][item - 1] : 0;
    for (uint i = begin; stores && i < end; i++) {
        sum = add_terms(sum, terms[i], before);
#pragma unroll
        for (uint j = 0; j < 4; j++)
            totals[4 * i + j] = before[j];
    }
}

/* A jpeg_piece reads as a term whose second number is its blocks. */
TASK_KERNEL(jpeg_sum_blocks, JPEG_SCAN_GROUP)
{
    local uint4 sums[2][JPEG_SCAN_GROUP];
    FIND_GIVEN_TASK(jpeg_decode_task);
    scan_terms(AT(uint4, task->totals), AT(ushort16, task->pieces), task->shape.pieces, group,
               sums);
}

TASK_KERNEL(jpeg_sum_dc, JPEG_SCAN_GROUP)
{
    local uint4 sums[2][JPEG_SCAN_GROUP];
    FIND_GIVEN_TASK(jpeg_decode_task);
    scan_terms(AT(uint4, task->totals), AT(ushort16, task->dc_sums), task->shape.pieces, group,
               sums);
}
