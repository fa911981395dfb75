/* What devices say of themselves, and choosing them by that or by trial. */
#include <CL/cl.h>
#include <stdio.h>
#include <string.h>

#include "tests/engine/rig.h"
#include "tests/engine/shim.h"

static ce_engine *open_engine(ce_engine_params params)
{
    ce_engine *engine;
    ce_error error;
    assert_ok(ce_engine_create(&engine, &params, &error), &error);
    return engine;
}

/* The one device that a selector gives. */
static ce_device_info only_device(const char *selector)
{
    ce_engine *engine = open_engine((ce_engine_params){ .devices = selector });
    assert_int_equal(ce_device_count(engine), 1);
    const ce_device_info info = *ce_device(engine, 0);
    ce_engine_destroy(&engine);
    return info;
}

static uint64_t ask(const ce_device_info *info, cl_device_info name)
{
    union {
        cl_uint narrow;
        cl_ulong wide;
    } answer = { 0 };
    size_t size = 0;
    assert_int_equal(clGetDeviceInfo(info->id, name, sizeof answer, &answer, &size), CL_SUCCESS);
    return size == sizeof answer.narrow ? answer.narrow : answer.wide;
}

static void assert_as_opencl_says(const ce_device_info *info)
{
    assert_int_equal(info->units, ask(info, CL_DEVICE_MAX_COMPUTE_UNITS));
    assert_int_equal(info->clock_mhz, ask(info, CL_DEVICE_MAX_CLOCK_FREQUENCY));
    assert_int_equal(info->memory, ask(info, CL_DEVICE_GLOBAL_MEM_SIZE));
    assert_int_equal(info->max_allocation, ask(info, CL_DEVICE_MAX_MEM_ALLOC_SIZE));
    assert_int_equal(info->local_memory, ask(info, CL_DEVICE_LOCAL_MEM_SIZE));
    assert_int_equal(info->max_group, ask(info, CL_DEVICE_MAX_WORK_GROUP_SIZE));
    assert_int_equal(info->dimensions, ask(info, CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS));
    assert_int_equal(info->max_grid, UINT64_MAX >> (64 - ask(info, CL_DEVICE_ADDRESS_BITS)));
    assert_int_equal(info->fp64, ask(info, CL_DEVICE_DOUBLE_FP_CONFIG) != 0);
    assert_true(info->type != CE_CPU || info->cores_per_unit == 1);
    size_t items[16] = { 0 };
    char name[1024] = "";
    clGetDeviceInfo(info->id, CL_DEVICE_MAX_WORK_ITEM_SIZES, sizeof items, items, NULL);
    clGetDeviceInfo(info->id, CL_DEVICE_NAME, sizeof name, name, NULL);
    assert_memory_equal(info->max_items, items, sizeof info->max_items);
    assert_mentions(name, info->name);
}

static void the_devices_and_their_properties_are_opencls(void **state)
{
    (void)state;
    ce_engine *engine = open_engine((ce_engine_params){ 0 });
    cl_platform_id platforms[32];
    cl_uint platform_count = 0, seen = 0;
    clGetPlatformIDs(32, platforms, &platform_count);
    for (cl_uint p = 0; p < platform_count; p++) {
        cl_device_id ids[CE_MAX_DEVICES];
        cl_uint count = 0;
        clGetDeviceIDs(platforms[p], CL_DEVICE_TYPE_ALL, CE_MAX_DEVICES, ids, &count);
        for (cl_uint i = 0; i < count; i++) {
            const ce_device_info *info = ce_device(engine, seen++);
            require(info && info->id == ids[i]);
            assert_as_opencl_says(info);
        }
    }
    assert_true(seen >= 2 && seen == ce_device_count(engine));
    ce_engine_destroy(&engine);
}

static void vendors_and_platforms_select_by_that_field_alone(void **state)
{
    (void)state;
    const ce_device_info cpu = only_device("cpu,most-units");
    char selector[160];
    snprintf(selector, sizeof selector, "vendor=%.6s,most-units", cpu.vendor);
    assert_ptr_equal(only_device(selector).id, cpu.id);
    assert_ptr_equal(only_device("platform=portable,most-units").id, cpu.id);
    ce_engine *engine;
    const ce_engine_params params = { .devices = "vendor=portable" };
    assert_int_equal(ce_engine_create(&engine, &params, NULL), CE_NO_DEVICE);
}

static void a_cpu_is_divided_into_parts_that_run_jobs(void **state)
{
    rig r = rig_open(state, (ce_engine_params){ .devices = "cpu/1+2" });
    assert_int_equal(ce_device_count(r.engine), 2);
    addition add;
    addition_create(&add, &r, &(test_random){ 1 }, 50, 20);
    for (unsigned i = 0; i < 2; i++) {
        assert_int_equal(ce_device(r.engine, i)->units, i + 1);
        add.amount++;
        rig_run_on(&r, i, addition_job(&add));
        assert_true(addition_is_right(&add));
    }
    addition_destroy(&add);
    rig_close(&r);

    assert_mentions(only_device("cpu/1+2,most-units").name, "(part 2)");
    assert_mentions(only_device("cpu/2+1,most-units").name, "(part 1)");
    assert_int_equal(shim.objects, 0);
}

static void impossible_parts_are_explained(void **state)
{
    (void)state;
    static const char *const cases[][2] = { { "cpu/3+1", "need 4 units" },
                                            { "cpu/1+0", "\"cpu/1+0\"" },
                                            { "cpu/1+", "\"cpu/1+\"" },
                                            { "abacus/1+1", "\"abacus\"" },
                                            { "cpu/1+1,abacus", "\"abacus\"" } };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        ce_engine *engine;
        ce_error error;
        const ce_engine_params params = { .devices = cases[i][0] };
        assert_int_equal(ce_engine_create(&engine, &params, &error), CE_NO_DEVICE);
        assert_mentions(error.text, cases[i][1]);
    }
    assert_int_equal(shim.objects, 0);
}

static void a_slowed_device_is_not_the_fastest(void **state)
{
    rig r = rig_open(state, (ce_engine_params){ .devices = "cpu" });
    for (unsigned slow = 0; slow < 2; slow++) {
        shim.slow = ce_device(r.engine, slow)->id;
        assert_ptr_equal(only_device("cpu,fastest").id, ce_device(r.engine, !slow)->id);
    }
    double rates[2];
    ce_error error;
    for (unsigned i = 0; i < 2; i++)
        assert_ok(ce_device_benchmark(r.engine, i, &rates[i], &error), &error);
    shim.slow = NULL;
    assert_true(rates[0] > rates[1] && rates[1] > 0);

    addition add;
    addition_create(&add, &r, &(test_random){ 2 }, 50, 20);
    rig_run_on(&r, 1, addition_job(&add));
    assert_true(addition_is_right(&add));
    addition_destroy(&add);
    rig_close(&r);
}

static void read_cached(ce_band *band, const ce_item *items, size_t count)
{
    (void)count;
    ce_window(band, items->user, (ce_region){ .bytes = 1 }, CE_IN);
}

static void a_probe_stops_at_a_cap_or_a_limit_and_warns_near_it(void **state)
{
    enum { LIMIT = 20 };
    log_book book = { .level = CE_LOG_WARNING };
    rig r = rig_open(
        state, (ce_engine_params){ .always_copy = true, .log = write_down, .log_user = &book });
    const int objects = shim.objects;
    ce_limits found = ce_device_probe(r.engine, 0, (ce_limits){ 7, 50 });
    assert_true(found.queues == 7 && found.buffers == 50);
    shim.most_objects = objects + LIMIT;
    found = ce_device_probe(r.engine, 0, (ce_limits){ 0 });
    shim.most_objects = 0;
    assert_true(found.queues == LIMIT && found.buffers == LIMIT);
    assert_int_equal(shim.objects, objects);

    ce_buffer *buffers[LIMIT];
    for (int i = 0; i < LIMIT; i++) {
        assert_int_equal(strstr(book.text, "near its probed limit") != NULL, i >= LIMIT * 9 / 10);
        buffers[i] = rig_buffer(&r, (ce_buffer_params){ 1, .life = CE_CACHED });
        rig_run_on(&r, 0, (ce_job_params){ .record = read_cached, .user = buffers[i] });
    }
    for (int i = 0; i < LIMIT; i++)
        ce_buffer_destroy(&buffers[i]);
    rig_close(&r);
}

static void a_hundred_engines_leave_nothing_behind(void **state)
{
    (void)state;
    for (int i = 0; i < 100; i++) {
        rig r = { .engine = open_engine((ce_engine_params){ "cpu", .always_copy = i % 2 }) };
        ce_buffer *buffer = rig_buffer(&r, (ce_buffer_params){ 1, .life = CE_CACHED });
        rig_run_on(&r, 0, (ce_job_params){ .record = read_cached, .user = buffer });
        ce_buffer_destroy(&buffer);
        rig_close(&r);
        assert_int_equal(shim.objects, 0);
    }
}

static void without_a_driver_the_messages_say_what_to_install(void **state)
{
    (void)state;
    for (int nvidia = 0; nvidia < 2; nvidia++) {
        log_book book = { .level = CE_LOG_WARNING };
        const ce_engine_params params = { .log = write_down, .log_user = &book };
        ce_engine *engine;
        ce_error error;
        shim.no_platforms = true;
        shim.machine = nvidia ? SHIM_WITH_NVIDIA : SHIM_WITHOUT_NVIDIA;
        const ce_status status = ce_engine_create(&engine, &params, &error);
        shim.no_platforms = false;
        shim.machine = SHIM_AS_IT_IS;
        assert_int_equal(status, CE_NO_DEVICE);
        assert_mentions(error.text, "pocl-opencl-icd");
        assert_int_equal(strstr(book.text, "> /etc/OpenCL/vendors/nvidia.icd") != NULL, nvidia);
    }
}

static void an_unlisted_nvidia_gpu_is_pointed_out_beside_a_cpu(void **state)
{
    (void)state;
    log_book book = { .level = CE_LOG_WARNING };
    shim.machine = SHIM_WITH_NVIDIA;
    ce_engine *engine = open_engine((ce_engine_params){ .log = write_down, .log_user = &book });
    shim.machine = SHIM_AS_IT_IS;
    bool listed = false;
    for (unsigned i = 0; i < ce_device_count(engine); i++)
        listed |= strstr(ce_device(engine, i)->platform, "NVIDIA") != NULL;
    assert_int_equal(strstr(book.text, "nvidia.icd") != NULL, !listed);
    ce_engine_destroy(&engine);
}

static void a_device_older_than_1_2_is_left_out_and_the_others_work(void **state)
{
    (void)state;
    ce_engine *engine = open_engine((ce_engine_params){ 0 });
    const unsigned all = ce_device_count(engine);
    shim.outdated = ce_device(engine, 0)->id;
    ce_engine_destroy(&engine);

    log_book book = { .level = CE_LOG_WARNING };
    engine = open_engine((ce_engine_params){ .log = write_down, .log_user = &book });
    const void *outdated = atomic_exchange(&shim.outdated, NULL);
    assert_int_equal(ce_device_count(engine), all - 1);
    assert_ptr_not_equal(ce_device(engine, 0)->id, outdated);
    assert_mentions(book.text, "has only OpenCL 1.1");
    ce_engine_destroy(&engine);
}

int main(void)
{
    rig_want_two_devices();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_devices_and_their_properties_are_opencls),
        cmocka_unit_test(vendors_and_platforms_select_by_that_field_alone),
        cmocka_unit_test(a_cpu_is_divided_into_parts_that_run_jobs),
        cmocka_unit_test(impossible_parts_are_explained),
        cmocka_unit_test(a_slowed_device_is_not_the_fastest),
        cmocka_unit_test(a_probe_stops_at_a_cap_or_a_limit_and_warns_near_it),
        cmocka_unit_test(a_hundred_engines_leave_nothing_behind),
        cmocka_unit_test(without_a_driver_the_messages_say_what_to_install),
        cmocka_unit_test(an_unlisted_nvidia_gpu_is_pointed_out_beside_a_cpu),
        cmocka_unit_test(a_device_older_than_1_2_is_left_out_and_the_others_work),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
