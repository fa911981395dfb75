/* Memory that requests take shares of, first come first served, with two exceptions:
 *
 * - A small claim passes one that waits, for as long as that would wait anyway. Once only those
 *   that passed are in its way, no more do, so it cannot starve.
 * - Memory is *stuck* if its holder may itself be waiting for a claim. When all that is held is
 *   stuck, the first in line is granted over the limit, so waiting cannot deadlock. */
#ifndef IMG_BUDGET_H
#define IMG_BUDGET_H

#include <pthread.h>
#include <stdatomic.h>

#include "engine/ce.h"

typedef struct img_claim {
    size_t bytes; /* at most the budget's limit */
    void (*granted)(void *user);
    void *user;
    bool urgent;   /* waits only behind others that are */
    bool may_pass; /* if it is small; then only img_budget_keep may end it */
    size_t held;   /* its owner's other shares, which are stuck while this waits */
    const ce_cancellation *cancellation; /* optional; if cancelled, it is granted with 0 `bytes` */

    bool passed;
    struct img_claim *next;
} img_claim;

typedef struct {
    pthread_mutex_t lock;
    size_t limit, peak;
    atomic_size_t used;      /* may be read without the lock */
    size_t passing, stuck;   /* parts of that */
    img_claim *first, *last; /* waiting */
    bool abandoned;
} img_budget;

/* What is left of a claim after its work. */
typedef struct {
    img_budget *budget; /* NULL: nothing */
    size_t bytes;
    bool passed, stuck;
} img_share;

void img_budget_init(img_budget *, size_t limit);
void img_budget_clear(img_budget *);

/* For a budget from malloc, which shares may outlive: the last of them clears and frees it. */
void img_budget_abandon(img_budget *);

/* `granted` runs in this call, or in a later one that makes room. */
void img_budget_claim(img_budget *, img_claim *);
void img_budget_release(img_budget *, size_t bytes);
void img_budget_dismiss_cancelled(img_budget *);

/* Releases a granted claim, but for `bytes`. */
img_share img_budget_keep(img_budget *, img_claim *, size_t bytes, bool stuck);
void img_share_release(img_share *);
void img_share_unstick(
    img_share *); /* its holder waits for no claim any more. Calls nothing back */

bool img_budget_is_short(img_budget *, size_t bytes); /* whether such a claim might wait now */
void img_budget_usage(img_budget *, size_t *used, size_t *peak);

#endif
