/* The pools stay within `host_memory`, and empty when nothing happens. */
#include "engine/memory/heap.h"
#include "engine/memory/pools.h"
#include "tests/engine/rig.h"

#define LIMIT (64 * CE_MIB)

static size_t held(const rig *r)
{
    const ce_memory_stats stats = ce_memory_get_stats(r->engine);
    return stats.pooled + stats.pinned + stats.charged;
}

static void fill_and_free(const rig *r, size_t size, size_t count, ce_mask near)
{
    ce_buffer *buffers[16];
    for (size_t i = 0; i < count; i++) {
        buffers[i] = rig_buffer(r, (ce_buffer_params){ size, .near = near });
        assert_true(held(r) <= LIMIT);
    }
    while (count--)
        ce_buffer_destroy(&buffers[count]);
}

static void idle_pools_make_room_for_each_other_and_for_the_caller(void **state)
{
    rig r = rig_open(state, (ce_engine_params){ .host_memory = LIMIT, .always_copy = true });
    fill_and_free(&r, 7 * CE_MIB, 8, 0);
    assert_true(ce_memory_get_stats(r.engine).pooled_idle >= 56 * CE_MIB);
    fill_and_free(&r, 3 * CE_MIB, 16, CE_ON(0));
    const ce_memory_stats stats = ce_memory_get_stats(r.engine);
    assert_in_range(stats.pinned, LIMIT / 4, LIMIT / 2);
    assert_int_equal(stats.pinned_idle, stats.pinned);
    fill_and_free(&r, 60 * CE_MIB, 1, 0);

    ce_memory_charge(r.engine, 50 * CE_MIB);
    assert_in_range(held(&r), LIMIT - CE_MIB, LIMIT);
    ce_memory_charge(r.engine, -(ptrdiff_t)(50 * CE_MIB));

    fill_and_free(&r, CE_MIB, 4, CE_ON(0));
    for (int i = 0; i <= CE_LONG_IDLE; i++)
        ce_pools_sweep(r.engine);
    assert_int_equal(held(&r), 0);
    rig_close(&r);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(idle_pools_make_room_for_each_other_and_for_the_caller),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
