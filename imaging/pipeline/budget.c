#include "imaging/pipeline/budget.h"

#include <stdlib.h>

enum { SMALL = 4 }; /* a claim passes one that is at least this many times its size */

void img_budget_init(img_budget *budget, size_t limit)
{
    *budget = (img_budget){ .limit = limit };
    pthread_mutex_init(&budget->lock, NULL);
}

void img_budget_clear(img_budget *budget)
{
    pthread_mutex_destroy(&budget->lock);
}

/* Writers hold the lock, so they need no atomic addition. */
static void change_used(img_budget *budget, size_t added, size_t removed)
{
    const size_t used = budget->used + added - removed;
    atomic_store_explicit(&budget->used, used, memory_order_relaxed);
    if (used > budget->peak)
        budget->peak = used;
}

static bool fits(const img_budget *budget, const img_claim *claim)
{
    return budget->used + claim->bytes <= budget->limit;
}

/* Whether the first in line would go on waiting if all that passed it were gone. */
static bool is_passable(const img_budget *budget)
{
    const size_t others = budget->used - budget->passing;
    return others > budget->stuck && others + budget->first->bytes > budget->limit;
}

static bool may_go(const img_budget *budget, const img_claim *claim)
{
    if (claim == budget->first)
        return fits(budget, claim) || budget->used <= budget->stuck;
    return claim->may_pass && claim->bytes <= budget->first->bytes / SMALL && fits(budget, claim) &&
           is_passable(budget);
}

/* `before` is the claim ahead of it in the line, or NULL. */
static void grant(img_budget *budget, img_claim *before, img_claim *claim)
{
    *(before ? &before->next : &budget->first) = claim->next;
    if (!claim->next)
        budget->last = before;
    claim->passed = before;
    budget->passing += claim->passed ? claim->bytes : 0;
    budget->stuck -= claim->held;
    change_used(budget, claim->bytes, 0);
}

/* Callbacks run without the lock, since they may claim and release in their turn. */
static void grant_and_unlock(img_budget *budget, bool seeks_cancelled)
{
    img_claim *granted = NULL, **end = &granted, *before = NULL;
    for (img_claim *claim = budget->first, *next; claim; claim = next) {
        next = claim->next;
        const bool cancelled = ce_cancelled(claim->cancellation);
        if (cancelled)
            claim->bytes = 0;
        if (cancelled || may_go(budget, claim)) {
            grant(budget, before, claim);
            *end = claim;
            end = &claim->next;
        } else if (seeks_cancelled || (budget->used < budget->limit && is_passable(budget))) {
            before = claim;
        } else {
            break;
        }
    }
    *end = NULL;
    const bool over = budget->abandoned && !budget->used;
    pthread_mutex_unlock(&budget->lock);

    while (granted) {
        const img_claim claim = *granted;
        claim.granted(claim.user);
        granted = claim.next;
    }
    if (over) {
        img_budget_clear(budget);
        free(budget);
    }
}

void img_budget_abandon(img_budget *budget)
{
    pthread_mutex_lock(&budget->lock);
    budget->abandoned = true;
    grant_and_unlock(budget, false);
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
    budget->stuck += claim->held;
    grant_and_unlock(budget, ce_cancelled(claim->cancellation));
}

void img_budget_release(img_budget *budget, size_t bytes)
{
    img_share_release(&(img_share){ budget, .bytes = bytes });
}

void img_budget_dismiss_cancelled(img_budget *budget)
{
    pthread_mutex_lock(&budget->lock);
    grant_and_unlock(budget, true);
}

static size_t passing_bytes(img_share share)
{
    return share.passed && !share.stuck ? share.bytes : 0;
}

static void exchange(img_budget *budget, img_share old, img_share kept)
{
    pthread_mutex_lock(&budget->lock);
    budget->passing += passing_bytes(kept) - passing_bytes(old);
    budget->stuck += (kept.stuck ? kept.bytes : 0) - (old.stuck ? old.bytes : 0);
    change_used(budget, kept.bytes, old.bytes);
    grant_and_unlock(budget, false);
}

img_share img_budget_keep(img_budget *budget, img_claim *claim, size_t bytes, bool stuck)
{
    const img_share old = { budget, claim->bytes, .passed = claim->passed };
    const img_share kept = { bytes ? budget : NULL, bytes, claim->passed, stuck };
    claim->bytes = 0;
    if (old.bytes || bytes)
        exchange(budget, old, kept);
    return kept;
}

void img_share_release(img_share *share)
{
    const img_share old = *share;
    *share = (img_share){ 0 };
    if (old.budget)
        exchange(old.budget, old, (img_share){ 0 });
}

void img_share_unstick(img_share *share)
{
    img_budget *budget = share->budget;
    if (!budget || !share->stuck)
        return;
    share->stuck = false;
    pthread_mutex_lock(&budget->lock);
    budget->stuck -= share->bytes;
    budget->passing += passing_bytes(*share);
    pthread_mutex_unlock(&budget->lock);
}

bool img_budget_is_short(img_budget *budget, size_t bytes)
{
    pthread_mutex_lock(&budget->lock);
    const bool is_short = budget->first || budget->used + bytes > budget->limit;
    pthread_mutex_unlock(&budget->lock);
    return is_short;
}

void img_budget_usage(img_budget *budget, size_t *used, size_t *peak)
{
    pthread_mutex_lock(&budget->lock);
    *used = budget->used;
    *peak = budget->peak;
    pthread_mutex_unlock(&budget->lock);
}
