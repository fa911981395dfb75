/* The range allocator, the heap, and the count of CPUs. */
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "engine/memory/heap.h"
#include "tests/support/support.h"

static void parts_never_overlap_and_join_again(void **state)
{
    (void)state;
    enum { SIZE = 1 << 16, PARTS = 100 };
    uint8_t *base = aligned_alloc(8, SIZE), *parts[PARTS] = { 0 };
    size_t sizes[PARTS], refusals = 0;
    test_random random = { 2 };
    ce_ranges ranges;
    require(base && ce_ranges_init(&ranges, base, SIZE));
    for (int step = 0; step < 20000 + PARTS; step++) {
        const unsigned i = step < 20000 ? test_between(&random, 0, PARTS - 1) : step - 20000U;
        if (parts[i]) {
            assert_true(parts[i][0] == i && !memcmp(parts[i], parts[i] + 1, sizes[i] - 1));
            ce_ranges_give(&ranges, parts[i], sizes[i]);
            parts[i] = NULL;
        } else if (step < 20000) {
            sizes[i] = 8 * test_between(&random, 1, 300);
            parts[i] = ce_ranges_take(&ranges, sizes[i]);
            refusals += !parts[i];
            if (parts[i])
                memset(parts[i], (int)i, sizes[i]);
        }
    }
    assert_in_range(refusals, 1, 5000);
    assert_ptr_equal(ce_ranges_take(&ranges, SIZE), base);
    assert_null(ce_ranges_take(&ranges, 8));
    ce_ranges_finish(&ranges);
    free(base);
}

/* Memory that was given back reads as zero. */
static void idle_memory_goes_back_and_used_memory_stays(void **state)
{
    (void)state;
    enum { HOT = CE_HEAP_HOT / CE_MIB, FREED = HOT + 16 };
    ce_heap heap = { 0 };
    require(ce_heap_open(&heap, 256 * CE_MIB, NULL) == CE_OK);
    uint8_t *freed = ce_heap_take(&heap, FREED * CE_MIB), *held = ce_heap_take(&heap, CE_ALIGN);
    require(freed && held);
    for (size_t i = 0; i < FREED; i++)
        freed[i * CE_MIB] = 1;
    *held = 1;
    ce_heap_give(&heap, freed, FREED * CE_MIB);
    assert_int_equal(ce_heap_idle(&heap), FREED * CE_MIB);

    for (int i = 0; i <= CE_SHORT_IDLE; i++)
        ce_heap_sweep(&heap);
    assert_int_equal(heap.resident, CE_HEAP_HOT + CE_HEAP_GRAIN);
    assert_ptr_equal(ce_heap_take(&heap, FREED * CE_MIB), freed);
    for (size_t i = 0; i < FREED; i++)
        assert_int_equal(freed[i * CE_MIB], i < HOT);

    ce_heap_give(&heap, freed, FREED * CE_MIB);
    for (int i = 0; i <= CE_LONG_IDLE; i++)
        ce_heap_sweep(&heap);
    assert_int_equal(heap.resident, CE_HEAP_GRAIN);
    assert_int_equal(*held, 1);
    assert_null(ce_heap_take(&heap, 256 * CE_MIB));
    ce_heap_close(&heap);
}

static void trimming_spares_every_byte_in_use(void **state)
{
    (void)state;
    enum { PARTS = 40, STEPS = 3000 };
    uint8_t *parts[PARTS] = { 0 };
    size_t sizes[PARTS];
    test_random random = { 3 };
    ce_heap heap = { 0 };
    require(ce_heap_open(&heap, 64 * CE_MIB, NULL) == CE_OK);
    for (unsigned step = 0; step < STEPS + PARTS; step++) {
        const unsigned i = step < STEPS ? test_between(&random, 0, PARTS - 1) : step - STEPS;
        if (parts[i]) {
            assert_true(parts[i][0] == 1 && parts[i][sizes[i] / 2] == 1 &&
                        parts[i][sizes[i] - 1] == 1);
            ce_heap_give(&heap, parts[i], sizes[i]);
            parts[i] = NULL;
        } else if (step < STEPS) {
            sizes[i] = (size_t)CE_ALIGN * test_between(&random, 1, 1500);
            require((parts[i] = ce_heap_take(&heap, sizes[i])));
            parts[i][0] = parts[i][sizes[i] / 2] = parts[i][sizes[i] - 1] = 1;
        }
        const size_t idle = ce_heap_idle(&heap);
        ce_heap_trim(&heap, 1);
        assert_int_equal(ce_heap_idle(&heap), idle ? idle - CE_HEAP_GRAIN : 0);
    }
    ce_heap_trim(&heap, 64 * CE_MIB);
    assert_int_equal(heap.resident, 0);
    ce_heap_close(&heap);
}

static void too_large_a_reservation_shrinks(void **state)
{
    (void)state;
    ce_heap heap = { 0 };
    require(ce_heap_open(&heap, SIZE_MAX, NULL) == CE_OK);
    uint8_t *part = ce_heap_take(&heap, CE_MIB);
    require(part);
    memset(part, 1, CE_MIB);
    ce_heap_close(&heap);
}

/* Writes a file, or removes it if there is no text. */
static void put(const char *root, const char *name, const char *text)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", root, name);
    if (!text) {
        require(remove(path) == 0);
        return;
    }
    FILE *file = fopen(path, "w");
    require(file && fputs(text, file) >= 0 && fclose(file) == 0);
}

static void the_tightest_cgroup_quota_counts(void **state)
{
    (void)state;
    char root[] = "/tmp/imgcl-cgroup-XXXXXX", child[PATH_MAX];
    require(mkdtemp(root));
    snprintf(child, sizeof child, "%s/child", root);
    require(mkdir(child, 0700) == 0);

    put(root, "child/cpu.max", "max 100000\n");
    assert_int_equal(ce_cgroup_cpus(root, "/child"), UINT_MAX);
    put(root, "cpu.max", "250000 100000\n");
    assert_int_equal(ce_cgroup_cpus(root, "/child"), 3);
    assert_int_equal(ce_cgroup_cpus(root, "/not/mounted/here"), 3);
    put(root, "child/cpu.max", "50000 100000\n");
    assert_int_equal(ce_cgroup_cpus(root, "/child"), 1);
    put(root, "child/cpu.max", NULL);
    put(root, "cpu.max", NULL);

    put(root, "cpu.cfs_period_us", "100000\n");
    put(root, "cpu.cfs_quota_us", "-1\n");
    assert_int_equal(ce_cgroup_cpus(root, "/"), UINT_MAX);
    put(root, "cpu.cfs_quota_us", "400000\n");
    assert_int_equal(ce_cgroup_cpus(root, "/"), 4);
    put(root, "cpu.cfs_period_us", NULL);
    put(root, "cpu.cfs_quota_us", NULL);
    require(rmdir(child) == 0 && rmdir(root) == 0);
}

static void affinity_bounds_the_cpu_count(void **state)
{
    (void)state;
    cpu_set_t all, one;
    require(sched_getaffinity(0, sizeof all, &all) == 0);
    assert_in_range(ce_cpu_count(), 1, CPU_COUNT(&all));
    CPU_ZERO(&one);
    for (int cpu = 0; !CPU_COUNT(&one); cpu++) {
        if (CPU_ISSET(cpu, &all))
            CPU_SET(cpu, &one);
    }
    require(sched_setaffinity(0, sizeof one, &one) == 0);
    assert_int_equal(ce_cpu_count(), 1);
    require(sched_setaffinity(0, sizeof all, &all) == 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(parts_never_overlap_and_join_again),
        cmocka_unit_test(idle_memory_goes_back_and_used_memory_stays),
        cmocka_unit_test(trimming_spares_every_byte_in_use),
        cmocka_unit_test(too_large_a_reservation_shrinks),
        cmocka_unit_test(the_tightest_cgroup_quota_counts),
        cmocka_unit_test(affinity_bounds_the_cpu_count),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
