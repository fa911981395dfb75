/* --report is a stored format, so its lines are compared whole. */
#include <stdio.h>
#include <sys/stat.h>

#include "tests/cli/sandbox.h"

static long size_of(const char *path)
{
    struct stat status;
    require(stat(path, &status) == 0);
    return status.st_size;
}

static void every_input_gets_a_line(void **state)
{
    sandbox *box = *state;
    put_image("in/a.png", IMG_PNG, 32, 16);
    put_image("in/b.png", IMG_PNG, 16, 32);
    put_text("in/c.png", "");
    put_text("in/d.txt", "words");
    put_image("out/b.jpg", IMG_JPEG, 5, 7);
    run(box, 1, NULL,
        "imgcl convert in e.png -o out/ --width 8 --format jpeg --skip-existing --report logs/r");
    run(box, 0, NULL,
        "sed 's/\"detail\":\"[^\"]\\+\"/\"detail\":_/' logs/r | tr '\"' \"'\" | sort");
    char wanted[1024];
    snprintf(
        wanted, sizeof wanted,
        "{'version':1,'input':'e.png','status':'failed','outputs':[],"
        "'error':{'code':'read_failed','detail':_}}\n"
        "{'version':1,'input':'in/a.png','status':'converted','bytes':%ld,'outputs':["
        "{'path':'out/a.jpg','format':'jpeg','width':8,'height':4,'bytes':%ld,'written':true}]}\n"
        "{'version':1,'input':'in/b.png','status':'exists','bytes':%ld,'outputs':["
        "{'path':'out/b.jpg','format':'jpeg','width':5,'height':7,'bytes':%ld,'written':false}]}\n"
        "{'version':1,'input':'in/c.png','status':'failed','outputs':[],"
        "'error':{'code':'empty_input','detail':_}}\n"
        "{'version':1,'input':'in/d.txt','status':'skipped','outputs':[],"
        "'error':{'code':'not_an_image','detail':_}}\n",
        size_of("in/a.png"), size_of("out/a.jpg"), size_of("in/b.png"), size_of("out/b.jpg"));
    assert_string_equal(box->out, wanted);
}

static void any_name_survives(void **state)
{
    sandbox *box = *state;
    put_image("in/\xff\n\".png", IMG_PNG, 16, 16);
    put_image("in/\xc3\xa9.png", IMG_PNG, 16, 16);
    put_image("in/\xc3\xa9.jpg", IMG_JPEG, 16, 16);
    put_text("recipe", "{\"outputs\": [{\"name\": \"icon\", \"format\": \"png\"}]}");
    run(box, 1, NULL, "imgcl convert in -o o/ --recipe recipe --report -");
    assert_contains(
        box->out,
        "\"input\":\"in/\xef\xbf\xbd\\n\\\".png\",\"input_hex\":\"696e2fff0a222e706e67\"");
    assert_contains(box->out, "\"path_hex\":\"6f2fff0a222e706e67\",\"name\":\"icon\"");
    assert_contains(box->out, "\"input\":\"in/\xc3\xa9.png\",\"status\":\"failed\"");
    assert_contains(box->out, "\"code\":\"name_conflict\"");
}

static void it_replaces_only_a_report_that_is_not_in_use(void **state)
{
    put_image("a.png", IMG_PNG, 16, 16);
    run(*state, 2, "a.png, which is not a report", "imgcl convert a.png -o out/ --report a.png");
    assert_image("a.png", IMG_PNG, 16, 16);
    run(*state, 2, "cannot both go to -", "imgcl convert a.png -o - --report -");
    assert_files(*state, ".", "a.png ");
    run(*state, 1, "r is an input", "imgcl convert a.png -o r --report r");
    run(*state, 2, "another batch is writing r",
        "flock r \"$IMGCL\" convert a.png -o out/ --report r");
    run(*state, 0, NULL,
        "grep -q failed r && imgcl convert a.png -o out/ --report r && [ $(wc -l <r) = 1 ] && ! "
        "grep -q failed r");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        sandboxed(every_input_gets_a_line),
        sandboxed(any_name_survives),
        sandboxed(it_replaces_only_a_report_that_is_not_in_use),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
