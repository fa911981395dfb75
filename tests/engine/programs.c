/* Programs from files, from binaries, and from the cache. */
#include <CL/cl.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/engine/rig.h"
#include "tests/engine/shim.h"

#define SOURCE                                                                     \
    "kernel void sum(global uint *answer, uint term) { *answer = BASE + term; }\n" \
    "kernel __attribute__((reqd_work_group_size(2, 1, 1)))\n"                      \
    "void product(uint term, global uint *answer) {\n"                             \
    "    if (!get_global_id(0)) *answer = BASE * term * get_local_size(0);\n"      \
    "}\n"

static const ce_program_params usual = { .source = SOURCE, .options = "-DBASE=40" };

typedef struct {
    ce_program *program;
    ce_buffer *answers;
} question;

/* By name, which needs what drivers do not keep in a binary. */
static void ask(ce_band *band, const ce_item *items, size_t count)
{
    (void)count;
    const question *self = items->user;
    const uint32_t term = 3;
    for (size_t i = 0; i < 2; i++) {
        const ce_arg answer =
            ce_window(band, self->answers, (ce_region){ 128 * i, .bytes = 4 }, CE_OUT);
        ce_launch(band, self->program, i ? "product" : "sum", (ce_range){ .global = { 1 + i } },
                  CE_ARGS(ce_named("term", CE_VALUE(term)), ce_named("answer", answer)));
    }
}

/* Runs both kernels wherever the program is built. Returns how often it was compiled. */
static int check_program(ce_engine *engine, ce_program_params params, uint32_t base)
{
    const rig r = { .engine = engine };
    const int before = shim.compilations;
    question self = { .answers = rig_buffer(&r, (ce_buffer_params){ .size = 256 }) };
    ce_error error;
    assert_ok(ce_program_create(&self.program, engine, &params, &error), &error);
    for (unsigned i = 0; i < ce_device_count(engine); i++) {
        if (params.devices && !(params.devices & CE_ON(i)))
            continue;
        const uint32_t *answers = memset(ce_buffer_data(self.answers, CE_OUT), 0, 256);
        rig_run_on(&r, i, (ce_job_params){ .record = ask, .user = &self });
        assert_int_equal(answers[0], base + 3);
        assert_int_equal(answers[32], base * 3 * 2);
    }
    ce_buffer_destroy(&self.answers);
    ce_program_destroy(&self.program);
    return shim.compilations - before;
}

static void assert_refused(ce_engine *engine, ce_program_params params, ce_status status,
                           const char *why)
{
    ce_program *program;
    ce_error error;
    assert_int_equal(ce_program_create(&program, engine, &params, &error), status);
    assert_mentions(error.text, why);
}

static void write_file(const char *path, const void *bytes, size_t size)
{
    FILE *file = fopen(path, "wb");
    require(file);
    assert_int_equal(fwrite(bytes, 1, size, file), size);
    fclose(file);
}

static void a_program_is_read_from_a_file(void **state)
{
    (void)state;
    ce_engine *engine = test_engine((ce_engine_params){ .devices = "all" });
    const folder place = folder_create();
    char path[300];
    snprintf(path, sizeof path, "%s/two.cl", place.path);
    ce_program_params params = { .path = path, .options = usual.options };
    assert_refused(engine, params, CE_INVALID, "two.cl: No such file");
    write_file(path, "k\0e\0", 4);
    assert_refused(engine, params, CE_INVALID, "not UTF-8");
    write_file(path, "\xEF\xBB\xBF" SOURCE, 3 + strlen(SOURCE));
    check_program(engine, params, 40);
    params.source = SOURCE;
    assert_refused(engine, params, CE_INVALID, "not both");
    folder_remove(&place);
    ce_engine_destroy(&engine);
}

static void a_binary_loads_on_its_own_device_unless_it_is_damaged(void **state)
{
    (void)state;
    ce_engine *engine = test_engine((ce_engine_params){ .devices = "all" });
    ce_program *program;
    ce_error error;
    assert_ok(ce_program_create(&program, engine, &usual, &error), &error);
    for (unsigned i = 0; i < ce_device_count(engine); i++) {
        void *bytes;
        ce_program_params params = { .devices = CE_ON(i) };
        assert_ok(ce_program_binary(program, i, &bytes, &params.binary_size, &error), &error);
        params.binary = bytes;
        assert_int_equal(check_program(engine, params, 40), 0);

        params.devices = CE_ON(!i);
        if (strcmp(ce_device(engine, i)->name, ce_device(engine, !i)->name) != 0)
            assert_refused(engine, params, CE_BUILD, "another device or driver");
        params.devices = CE_ON(i);
        ((uint8_t *)bytes)[params.binary_size / 2] ^= 1;
        assert_refused(engine, params, CE_BUILD, "damaged");
        params.source = usual.source;
        params.options = usual.options;
        assert_int_equal(check_program(engine, params, 40), 1);
        free(bytes);
    }
    ce_program_destroy(&program);
    ce_engine_destroy(&engine);
}

static void *binary_from_the_driver(cl_device_id device, const char *source, size_t *size)
{
    cl_int code;
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &code);
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, &code);
    require(clBuildProgram(program, 1, &device, "", NULL, NULL) == CL_SUCCESS);
    require(!clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof *size, size, NULL));
    void *bytes = malloc(*size);
    clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof bytes, (void *)&bytes, NULL);
    clReleaseProgram(program);
    clReleaseContext(context);
    return bytes;
}

static void tell(ce_band *band, const ce_item *items, size_t count)
{
    (void)count;
    const question *self = items->user;
    const ce_arg answer = ce_window(band, self->answers, (ce_region){ .bytes = 1 }, CE_OUT);
    ce_launch(band, self->program, "tell", (ce_range){ .global = { 1 } }, CE_ARGS(answer));
}

static void a_drivers_own_binary_loads_too(void **state)
{
    (void)state;
    rig r = { .engine = test_engine((ce_engine_params){ .devices = "most-units" }) };
    ce_program_params params = { 0 };
    void *bytes = binary_from_the_driver(ce_device(r.engine, 0)->id,
                                         "kernel void tell(global uchar *to) { *to = 7; }",
                                         &params.binary_size);
    params.binary = bytes;
    ce_error error;
    assert_ok(ce_program_create(&r.program, r.engine, &params, &error), &error);
    question self = { r.program, rig_buffer(&r, (ce_buffer_params){ .size = 1 }) };
    rig_run_on(&r, 0, (ce_job_params){ .record = tell, .user = &self });
    assert_int_equal(*(uint8_t *)ce_buffer_data(self.answers, CE_IN), 7);
    ce_buffer_destroy(&self.answers);
    free(bytes);
    rig_close(&r);
}

/* On the GPU, if there is one. Returns the compilations of this start. */
static int start(const char *cache_dir, ce_program_params params, uint32_t base, log_book *book)
{
    ce_engine *engine;
    ce_error error;
    const ce_engine_params engine_params = { "most-units", .cache_dir = cache_dir,
                                             .log = book ? write_down : NULL, .log_user = book };
    assert_ok(ce_engine_create(&engine, &engine_params, &error), &error);
    params.cache_pocl = true;
    const int compilations = check_program(engine, params, base);
    ce_engine_destroy(&engine);
    return compilations;
}

static void the_cache_is_keyed_on_source_options_and_driver(void **state)
{
    (void)state;
    const folder place = folder_create();
    char cache[300];
    snprintf(cache, sizeof cache, "%s/not/yet", place.path);
    const ce_program_params options = { .source = SOURCE, .options = "-DBASE=50" };
    const ce_program_params source = { .source = "#undef BASE\n#define BASE 60\n" SOURCE,
                                       usual.options };
    for (int compilations = 1; compilations >= 0; compilations--) {
        assert_int_equal(start(cache, usual, 40, NULL), compilations);
        assert_int_equal(start(cache, options, 50, NULL), compilations);
        assert_int_equal(start(cache, source, 60, NULL), compilations);
        shim.other_driver = true;
        assert_int_equal(start(cache, usual, 40, NULL), compilations);
        shim.other_driver = false;
    }
    folder_remove(&place);
}

static void a_source_that_includes_files_is_not_cached(void **state)
{
    (void)state;
    const folder place = folder_create();
    const ce_program_params params = { .source = "#if 0\n# include \"base.h\"\n#endif\n" SOURCE,
                                       usual.options };
    for (int i = 0; i < 2; i++)
        assert_int_equal(start(place.path, params, 40, NULL), 1);
    folder_remove(&place);
}

static size_t find_entries(const folder *place, char first[static 300])
{
    glob_t found = { 0 };
    snprintf(first, 300, "%s/{*,.part*}", place->path);
    if (glob(first, GLOB_BRACE, NULL, &found) == 0)
        snprintf(first, 300, "%s", found.gl_pathv[0]);
    const size_t count = found.gl_pathc;
    globfree(&found);
    return count;
}

static void a_damaged_entry_is_built_again_and_replaced(void **state)
{
    (void)state;
    const folder place = folder_create();
    char entry[300];
    start(place.path, usual, 40, NULL);
    assert_int_equal(find_entries(&place, entry), 1);
    const img_bytes good = test_read_file(entry);
    const struct {
        size_t size, flipped;
    } damages[] = { { 0, 0 },         { 20, 30 },        { good.size - 1, good.size - 1 },
                    { good.size, 0 }, { good.size, 31 }, { good.size, good.size / 2 } };
    for (size_t i = 0; i < sizeof damages / sizeof *damages; i++) {
        good.data[damages[i].flipped] ^= 0x40;
        write_file(entry, good.data, damages[i].size);
        good.data[damages[i].flipped] ^= 0x40;
        log_book book = { .level = CE_LOG_WARNING };
        assert_int_equal(start(place.path, usual, 40, &book), 1);
        assert_mentions(book.text, "damaged");
    }
    assert_int_equal(start(place.path, usual, 40, NULL), 0);
    assert_int_equal(find_entries(&place, entry), 1);

    log_book book = { .level = CE_LOG_WARNING };
    assert_int_equal(start(entry, usual, 40, &book), 1);
    assert_mentions(book.text, "Not a directory");
    free(good.data);
    folder_remove(&place);
}

static void pocl_is_left_to_its_own_cache(void **state)
{
    (void)state;
    const folder place = folder_create();
    ce_engine *engine = test_engine((ce_engine_params){ "portable", .cache_dir = place.path });
    char entry[300];
    check_program(engine, usual, 40);
    assert_int_equal(find_entries(&place, entry), 0);
    ce_engine_destroy(&engine);
    folder_remove(&place);
}

int main(void)
{
    rig_want_two_devices();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_program_is_read_from_a_file),
        cmocka_unit_test(a_binary_loads_on_its_own_device_unless_it_is_damaged),
        cmocka_unit_test(a_drivers_own_binary_loads_too),
        cmocka_unit_test(the_cache_is_keyed_on_source_options_and_driver),
        cmocka_unit_test(a_source_that_includes_files_is_not_cached),
        cmocka_unit_test(a_damaged_entry_is_built_again_and_replaced),
        cmocka_unit_test(pocl_is_left_to_its_own_cache),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
