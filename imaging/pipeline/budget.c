#include "imaging/pipeline/budget.h"

void img_budget_init(img_budget *budget, size_t limit)
{
    *budget = (img_budget){ .limit = limit };
    pthread_mutex_init(&budget->lock, NULL);
}

void img_budget_clear(img_budget *budget)
{
    pthread_mutex_destroy(&budget->lock);
}

/* Callbacks run without the lock, since they may claim and release in their turn. */
static void grant_and_unlock(img_budget *budget, bool searches)
{
    img_claim *granted = NULL, **end = &granted, *passed = NULL;
    for (img_claim **place = &budget->first; *place && (searches || !passed);) {
        img_claim *claim = *place;
        if (ce_cancelled(claim->cancellation)) {
            claim->bytes = 0;
        } else if (passed || claim->bytes > budget->limit - budget->used) {
            passed = claim;
            place = &claim->next;
            continue;
        }
        budget->used += claim->bytes;
        *place = claim->next;
        if (!claim->next)
            budget->last = passed;
        *end = claim;
        end = &claim->next;
    }
    *end = NULL;
    if (budget->used > budget->peak)
        budget->peak = budget->used;
    pthread_mutex_unlock(&budget->lock);

    while (granted) {
        const img_claim claim = *granted;
        claim.granted(claim.user);
        granted = claim.next;
    }
}

void img_budget_claim(img_budget *budget, img_claim *claim)
{
    pthread_mutex_lock(&budget->lock);
    img_claim **place = budget->first && !claim->urgent ? &budget->last->next : &budget->first;
    while (*place && (*place)->urgent)
        place = &(*place)->next;
    claim->next = *place;
    *place = claim;
    if (!claim->next)
        budget->last = claim;
    grant_and_unlock(budget, ce_cancelled(claim->cancellation));
}

void img_budget_dismiss_cancelled(img_budget *budget)
{
    pthread_mutex_lock(&budget->lock);
    grant_and_unlock(budget, true);
}

void img_budget_release(img_budget *budget, size_t bytes)
{
    pthread_mutex_lock(&budget->lock);
    budget->used -= bytes;
    grant_and_unlock(budget, false);
}

void img_budget_usage(img_budget *budget, size_t *used, size_t *peak)
{
    pthread_mutex_lock(&budget->lock);
    *used = budget->used;
    *peak = budget->peak;
    pthread_mutex_unlock(&budget->lock);
}
