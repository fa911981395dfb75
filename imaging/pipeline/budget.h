/* Memory that requests take shares of, first come first served. A holder never waits for more, so
 * waiting cannot deadlock. */
#ifndef IMG_BUDGET_H
#define IMG_BUDGET_H

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>

#include "engine/ce.h"

typedef struct img_claim {
    size_t bytes; /* at most the budget's limit */
    void (*granted)(void *user);
    void *user;
    bool urgent;                         /* waits only behind others that are */
    const ce_cancellation *cancellation; /* optional; if cancelled, it is granted with 0 `bytes` */
    struct img_claim *next;
} img_claim;

typedef struct {
    pthread_mutex_t lock;
    size_t limit, used, peak;
    img_claim *first, *last; /* waiting */
} img_budget;

void img_budget_init(img_budget *, size_t limit);
void img_budget_clear(img_budget *);

/* `granted` runs in this call, or in the release that makes room. */
void img_budget_claim(img_budget *, img_claim *);
void img_budget_release(img_budget *, size_t bytes);
void img_budget_dismiss_cancelled(img_budget *);

void img_budget_usage(img_budget *, size_t *used, size_t *peak);

#endif
