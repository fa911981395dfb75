/* The last search for entries. Wherever a piece's entry is not the exit before it, a wave sets out.
 * It moves on by a piece each round, until it reaches the exit that was there already. Waves move
 * in step, so two never work on one piece, and the one behind, which knows more, has the last word.
 *
 * A wave crosses a whole run of explored zones in one round. */

#ifndef REPAIR_PIECES
#define REPAIR_PIECES 192 /* that may be decoded one after another before a file is given up */
#endif

enum { SLOT_WORDS = (JPEG_PIECE_WORDS + LOOKAHEAD_WORDS) | 1 };

/* Looking up a leg costs 1, so the budget also pays for crossing the whole file a few times. */
static uint piece_cost(uint pieces)
{
    return 16 + pieces / (64 * JPEG_LEG);
}

typedef struct {
    global jpeg_piece *pieces;
    global const jpeg_leg *legs;
    global const uchar *explored;
    global const uint *words;
    local uint *slot;
    uint count, last_word;
    uint cost, budget;
    bool changed; /* the exit of the last piece that was visited */
} repairer;

static void record_step(repairer *repair, jpeg_wave *wave, uint exit, uint blocks)
{
    global jpeg_piece *piece = &repair->pieces[wave->piece++];
    repair->changed = piece->exit != exit;
    piece->exit = wave->entry = exit;
    piece->blocks = blocks;
}

static void decode_piece(repairer *repair, walker *walk, jpeg_wave *wave)
{
    const uint word = wave->piece * JPEG_PIECE_WORDS, anchor = repair->pieces[wave->piece].anchor;
#pragma unroll
    for (uint i = 0; i < JPEG_PIECE_WORDS + LOOKAHEAD_WORDS; i++)
        repair->slot[i] = big_endian(repair->words[min(word + i, repair->last_word)]);
    const uint exit = walk_piece(walk, 0, wave->entry, anchor);
    record_step(repair, wave, exit, walk->blocks);
    repair->cost += piece_cost(repair->count);
}

/* To the end of an explored leg, if some lane had the wave's entry at this piece. */
static bool follow_lane(repairer *repair, jpeg_wave *wave)
{
    global const jpeg_leg *leg = &repair->legs[wave->piece / JPEG_LEG];
    const uint first = wave->piece % JPEG_LEG;
    uint found = JPEG_LANES;
#pragma unroll
    for (uint lane = 0; lane < JPEG_LANES; lane++) {
        const ushort entry = first ? leg->steps[lane][first - 1] : leg->entries[lane];
        found = entry == wave->entry ? lane : found;
    }
    if (found == JPEG_LANES)
        return false;

    uint steps[JPEG_LEG];
#pragma unroll
    for (uint i = 0; i < JPEG_LEG; i++)
        steps[i] = leg->steps[found][i];
#pragma unroll
    for (uint i = 0; i < JPEG_LEG; i++) {
        if (i >= first && wave->piece < repair->count)
            record_step(repair, wave, steps[i] & 0xFFFF, steps[i] >> 16);
    }
    repair->cost++;
    return true;
}

/* False if the wave has died. */
static bool move_wave(repairer *repair, walker *walk, jpeg_wave *wave)
{
    const bool explored = repair->explored[wave->piece / JPEG_ZONE];
    do {
        if (!explored || !follow_lane(repair, wave))
            decode_piece(repair, walk, wave);
        if (wave->piece == repair->count)
            return false;
    } while (explored && repair->explored[wave->piece / JPEG_ZONE] &&
             repair->cost <= repair->budget);
    return repair->changed;
}

/* One group for each file. */
TASK_KERNEL(jpeg_repair, JPEG_GROUP)
{
    local uint4 skips[JPEG_COMPONENTS * SKIP_VECTORS];
    local uint slots[JPEG_GROUP][SLOT_WORDS];
    local uint survivors[2], cost;
    FIND_GIVEN_TASK(jpeg_decode_task);
    const uint item = get_local_id(0), count = task->shape.pieces;
    repairer repair = {
        .pieces = AT(jpeg_piece, task->pieces),
        .legs = AT(jpeg_leg, task->legs),
        .explored = AT(uchar, task->explored),
        .words = stream_words(arena, task),
        .slot = slots[item],
        .count = count,
        .last_word = 4 * task->shape.vectors - 1,
        .budget = REPAIR_PIECES * piece_cost(count),
    };
    walker walk;
    walk_init(&walk, slots[item], skips, arena, task);
    stage_skips(skips, arena, task);
    if (!item)
        cost = 0;

    uint round = 0, waves = task->wave_count;
    bool affordable;
    do {
        if (!item)
            survivors[round % 2] = 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        global const jpeg_wave *now = AT(jpeg_wave, task->waves) + round % 2 * count;
        global jpeg_wave *next = AT(jpeg_wave, task->waves) + (round + 1) % 2 * count;
        for (uint i = item; i < waves && repair.cost <= repair.budget; i += JPEG_GROUP) {
            jpeg_wave wave = now[i];
            if (move_wave(&repair, &walk, &wave))
                next[atomic_inc(&survivors[round % 2])] = wave;
        }
        atomic_max(&cost, repair.cost);
        barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
        waves = survivors[round++ % 2];
        repair.cost = cost;
        affordable = repair.cost <= repair.budget;
    } while (waves && affordable);

    if (!item) {
        task->unsettled = !affordable;
        *AT(uint, task->verdict) = affordable ? 0 : JPEG_UNSETTLED;
    }
}
