/* Files of known and unknown size arrive in any order, and some give up. */
#include "server/http/intake.h"

#include "tests/support/support.h"

enum { LIMIT = 100, FILES = 12, ROUNDS = 2000 };

typedef struct {
    srv_ticket ticket;
    size_t size;
    bool waiting, finished;
} file;

static void wake(void *user)
{
    ((file *)user)->waiting = false;
}

static void take_step(srv_intake *intake, file *self, test_random *random)
{
    srv_ticket *ticket = &self->ticket;
    if (!test_between(random, 0, 39) || (ticket->held == self->size && !ticket->grows)) {
        srv_intake_release(intake, ticket);
        self->finished = true;
    } else if (ticket->held == self->size) {
        srv_intake_settle(intake, ticket);
    } else if (!self->waiting) {
        const size_t more = ticket->grows ? test_between(random, 1, 20) : self->size;
        self->waiting =
            !srv_intake_reserve(intake, ticket, IMG_MIN(ticket->held + more, self->size));
        if (self->waiting)
            srv_intake_wait(intake, ticket);
    }
}

static void run_round(test_random *random)
{
    const size_t largest = test_between(random, LIMIT / 2, LIMIT);
    srv_intake *intake = srv_intake_create(LIMIT, largest);
    require(intake);
    file files[FILES];
    for (file *each = files; each < files + FILES; each++)
        *each = (file){ { wake, each, .grows = test_between(random, 0, 2) },
                        .size = test_between(random, 1, largest) };

    for (unsigned open = FILES; open;) {
        file *next = &files[test_between(random, 0, FILES - 1)];
        if (!next->finished)
            take_step(intake, next, random);
        size_t held = 0, waiting = open = 0;
        for (const file *each = files; each < files + FILES; each++) {
            held += each->ticket.held;
            open += !each->finished;
            waiting += !each->finished && each->waiting;
        }
        assert_int_equal(srv_intake_get_stats(intake).bytes, held);
        assert_int_equal(srv_intake_get_stats(intake).waiting, waiting);
        assert_true(held <= LIMIT);
        assert_true(waiting < open || !open);
    }
    srv_intake_destroy(&intake);
}

static void the_limit_holds_and_someone_can_always_go_on(void **state)
{
    (void)state;
    test_random random = { 1 };
    for (int round = 0; round < ROUNDS; round++)
        run_round(&random);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_limit_holds_and_someone_can_always_go_on),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
