/* The line for memory: who passes whom, and that nobody waits for ever. */
#include "imaging/pipeline/budget.h"
#include "tests/support/support.h"

typedef struct {
    img_claim claim;
    ce_cancellation cancellation;
    bool granted;
} waiter;

static void note(void *user)
{
    ((waiter *)user)->granted = true;
}

static bool ask(img_budget *budget, waiter *own, size_t bytes, size_t held)
{
    *own = (waiter){ .claim = { bytes, note, own, .may_pass = true, .held = held,
                                .cancellation = &own->cancellation } };
    img_budget_claim(budget, &own->claim);
    return own->granted;
}

static void end(img_budget *budget, waiter *own)
{
    require(own->granted);
    img_budget_keep(budget, &own->claim, 0, false);
}

static void small_claims_pass_only_while_the_large_one_would_wait_anyway(void **state)
{
    (void)state;
    img_budget budget;
    img_budget_init(&budget, 100);
    waiter running, large, medium, small[2];
    assert_true(ask(&budget, &running, 50, 0));
    assert_false(ask(&budget, &large, 96, 0));
    assert_false(ask(&budget, &medium, 30, 0));
    for (int i = 0; i < 1000; i++) {
        assert_true(ask(&budget, small, 10, 0));
        end(&budget, small);
    }

    /* What a passer keeps is no reason to let another pass. */
    assert_true(ask(&budget, small, 10, 0));
    img_share kept = img_budget_keep(&budget, &small->claim, 5, false);
    end(&budget, &running);
    assert_false(ask(&budget, small + 1, 10, 0) || large.granted);
    img_share_release(&kept);
    assert_true(large.granted && !medium.granted && !small[1].granted);
    end(&budget, &large);
    end(&budget, &medium);
    end(&budget, small + 1);
    assert_true(budget.peak <= 100 && !budget.used && !budget.passing);
    img_budget_clear(&budget);
}

static void holders_that_wait_for_each_other_go_one_at_a_time(void **state)
{
    (void)state;
    img_budget budget;
    img_budget_init(&budget, 100);
    waiter legs[2];
    img_share kept[2];
    for (int i = 0; i < 2; i++) {
        assert_true(ask(&budget, &legs[i], 40, 0));
        kept[i] = img_budget_keep(&budget, &legs[i].claim, 30, false);
    }
    assert_false(ask(&budget, &legs[0], 60, 30));
    assert_false(ask(&budget, &legs[1], 60, 30));
    for (int i = 0; i < 2; i++) {
        end(&budget, &legs[i]);
        img_share_release(&kept[i]);
    }
    assert_true(budget.peak == 120 && !budget.used && !budget.stuck);
    img_budget_clear(&budget);
}

static void a_holder_that_no_longer_waits_is_waited_for(void **state)
{
    (void)state;
    img_budget budget;
    img_budget_init(&budget, 100);
    waiter first, second;
    assert_true(ask(&budget, &first, 80, 0));
    img_share kept = img_budget_keep(&budget, &first.claim, 30, true);
    img_share_unstick(&kept);
    assert_false(ask(&budget, &second, 80, 0));
    img_share_release(&kept);
    end(&budget, &second);
    assert_true(budget.peak == 80 && !budget.used && !budget.stuck);
    img_budget_clear(&budget);
}

static void any_order_of_events_ends_within_the_limit(void **state)
{
    (void)state;
    enum { WAITERS = 12, STEPS = 20000 };
    img_budget budget;
    img_budget_init(&budget, 100);
    waiter waiters[WAITERS];
    bool open[WAITERS] = { 0 };
    test_random random = { 1 };
    for (unsigned step = 0; step < STEPS + WAITERS * WAITERS; step++) {
        const unsigned i = step < STEPS ? test_between(&random, 0, WAITERS - 1) : step % WAITERS;
        if (open[i] && waiters[i].granted) {
            end(&budget, &waiters[i]);
            open[i] = false;
        } else if (step < STEPS && !open[i]) {
            ask(&budget, &waiters[i], test_between(&random, 1, i % 3 ? 10 : 100), 0);
            open[i] = true;
        } else if (step < STEPS && step % 8 == 0) {
            waiters[i].cancellation.cancelled = 1;
            img_budget_dismiss_cancelled(&budget);
            assert_true(waiters[i].granted && !waiters[i].claim.bytes);
        }
    }
    assert_true(budget.peak <= 100 && !budget.used && !budget.passing && !budget.first);
    img_budget_clear(&budget);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(small_claims_pass_only_while_the_large_one_would_wait_anyway),
        cmocka_unit_test(holders_that_wait_for_each_other_go_one_at_a_time),
        cmocka_unit_test(a_holder_that_no_longer_waits_is_waited_for),
        cmocka_unit_test(any_order_of_events_ends_within_the_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
