/* The tables that would grow with a batch hold everything, wherever they have to live. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/convert/ledger.h"
#include "tests/cli/sandbox.h"

enum { COUNT = 12000, LARGE = 2 << 20 };

static cli_key key_of(uint64_t number)
{
    char name[32];
    snprintf(name, sizeof name, "out/%u.jpg", (unsigned)number);
    return number % 2 ? cli_key_of_name(name) : cli_key_of_file((cli_identity){ 1, number });
}

static void the_first_value_of_each_key_is_kept(void **state)
{
    setenv("TMPDIR", ".", true);
    cli_ledger ledger = { 0 };
    img_error error;
    uint64_t value;
    require(!cli_ledger_find(&ledger, key_of(1), &value, &error) && !value);
    for (uint64_t i = 0; i < 2 * (uint64_t)COUNT; i++) {
        value = i + 1;
        require(!cli_ledger_add(&ledger, key_of(i % COUNT), &value, &error));
        assert_int_equal(value, i % COUNT + 1);
    }
    for (uint64_t i = 0; i < 2 * (uint64_t)COUNT; i += 7) {
        require(!cli_ledger_find(&ledger, key_of(i), &value, &error));
        assert_int_equal(value, i < COUNT ? i + 1 : 0);
    }
    assert_int_equal(ledger.spool.state, CLI_SPOOL_ON_DISK);
    assert_files(*state, ".", "");
    cli_ledger_clear(&ledger);
}

static void assert_holds(const cli_spool *spool, uint64_t offset, const char wanted[4])
{
    char got[4];
    img_error error;
    require(!cli_spool_read(spool, offset, got, sizeof got, &error));
    assert_memory_equal(got, wanted, sizeof got);
}

static void a_spool_stays_in_memory_without_a_folder(void **state)
{
    (void)state;
    setenv("TMPDIR", "missing", true);
    cli_spool spool = { 0 };
    img_error error;
    require(!cli_spool_write(&spool, LARGE, "ab", 2, &error));
    assert_int_equal(spool.state, CLI_SPOOL_IN_MEMORY);
    assert_holds(&spool, LARGE - 1, "\0ab");
    cli_spool_clear(&spool);
}

static void a_spool_goes_back_to_memory_when_its_disk_refuses(void **state)
{
    (void)state;
    setenv("TMPDIR", ".", true);
    cli_spool spool = { 0 };
    img_error error;
    require(!cli_spool_write(&spool, 0, "ab", 2, &error));
    require(!cli_spool_write(&spool, LARGE, "c", 1, &error));
    assert_int_equal(spool.state, CLI_SPOOL_ON_DISK);

    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", spool.descriptor);
    FILE *read_only = fopen(path, "r");
    require(read_only && dup2(fileno(read_only), spool.descriptor) >= 0);
    fclose(read_only);
    require(!cli_spool_write(&spool, LARGE + 1, "d", 1, &error));
    assert_int_equal(spool.state, CLI_SPOOL_IN_MEMORY);
    assert_holds(&spool, 0, "ab\0");
    assert_holds(&spool, LARGE, "cd\0");
    cli_spool_clear(&spool);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        sandboxed(the_first_value_of_each_key_is_kept),
        sandboxed(a_spool_stays_in_memory_without_a_folder),
        sandboxed(a_spool_goes_back_to_memory_when_its_disk_refuses),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
