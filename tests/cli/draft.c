/* A file takes its name whole, with nameless files and without. */
#include <fcntl.h>
#include <unistd.h>

#include "cli/convert/draft.h"
#include "tests/cli/sandbox.h"

#define LACKS_PROC "../no-proc"
#define TEXT(literal) ((img_span){ (const uint8_t *)(literal), sizeof(literal) - 1 })

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker's names */
int __real_access(const char *path, int mode);
int __wrap_access(const char *path, int mode);

int __wrap_access(const char *path, int mode)
{
    const bool hidden = !strncmp(path, "/proc/", 6) && __real_access(LACKS_PROC, F_OK) == 0;
    return __real_access(hidden ? "missing" : path, mode);
}
/* NOLINTEND(bugprone-reserved-identifier) */

static void create_replace_and_abandon(sandbox *box, const char *meanwhile)
{
    cli_draft draft;
    require(cli_draft_write(&draft, "a/b/file", TEXT("first")));
    run(box, 0, NULL, "ls -A a/b | tr -d 0-9");
    assert_string_equal(box->out, meanwhile);
    require(cli_draft_publish(&draft));
    cli_draft_close(&draft);

    require(cli_draft_write(&draft, "a/b/file", TEXT("second")));
    run(box, 0, NULL, "[ $(cat a/b/file) = first ]");
    require(cli_draft_publish(&draft));
    cli_draft_close(&draft);

    require(cli_draft_write(&draft, "a/b/file", TEXT("abandoned")));
    cli_draft_close(&draft);
    require(cli_draft_write(&draft, "a/b", TEXT("over a folder")) && !cli_draft_publish(&draft));
    cli_draft_close(&draft);
    run(box, 0, NULL, "[ $(cat a/b/file) = second ]");
    assert_files(box, ".", "a/b/file ");
}

static void a_draft_has_no_name(void **state)
{
    const int trial = open(".", O_TMPFILE | O_WRONLY, 0600);
    if (trial < 0)
        skip();
    close(trial);
    create_replace_and_abandon(*state, "");
}

static void otherwise_it_has_a_hidden_one(void **state)
{
    put_text(LACKS_PROC, "");
    create_replace_and_abandon(*state, ".imgcl--.tmp\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        sandboxed(a_draft_has_no_name),
        sandboxed(otherwise_it_has_a_hidden_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
