#include "server/report/tally.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "imaging/image.h"
#include "server/text.h"

enum { MAX_ROUTES = 64, STATUS_LIMIT = 600 };

static const double bounds[] = { 0.001, 0.002, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25,
                                 0.5,   1,     2.5,   5,    10,    30,   60 };

typedef struct {
    _Atomic(const char *) route; /* NULL until the row is taken */
    _Atomic uint64_t by_status[STATUS_LIMIT], by_time[IMG_COUNT(bounds) + 1], microseconds;
} row;

struct srv_tally {
    row rows[MAX_ROUTES];
};

srv_tally *srv_tally_create(void)
{
    return calloc(1, sizeof(srv_tally));
}

void srv_tally_destroy(srv_tally **tally)
{
    free(*tally);
    *tally = NULL;
}

static row *row_of(srv_tally *tally, const char *route)
{
    for (row *each = tally->rows; each < tally->rows + MAX_ROUTES; each++) {
        const char *taken = each->route;
        if ((!taken && atomic_compare_exchange_strong(&each->route, &taken, route)) ||
            strcmp(taken, route) == 0)
            return each;
    }
    return NULL;
}

void srv_tally_add(srv_tally *tally, const char *route, unsigned status, double seconds)
{
    row *counts = row_of(tally, route ? route : "none");
    if (!counts || status >= STATUS_LIMIT)
        return;
    size_t bucket = 0;
    while (bucket < IMG_COUNT(bounds) && seconds > bounds[bucket])
        bucket++;
    counts->by_status[status]++;
    counts->by_time[bucket]++;
    counts->microseconds += (uint64_t)(seconds * 1e6);
}

#define RESPONSES "imgcl_http_responses_total"
#define DURATION "imgcl_http_request_duration_seconds"

static void write_statuses(FILE *out, const row *counts)
{
    for (unsigned status = 0; status < STATUS_LIMIT; status++) {
        const uint64_t count = counts->by_status[status];
        if (count)
            fprintf(out, RESPONSES "{status=\"%u\",route=\"%s\"} %" PRIu64 "\n", status,
                    counts->route, count);
    }
}

static void write_times(FILE *out, const row *counts)
{
    const char *route = counts->route;
    uint64_t count = 0;
    for (size_t i = 0; i <= IMG_COUNT(bounds); i++) {
        count += counts->by_time[i];
        fprintf(out, DURATION "_bucket{route=\"%s\",le=\"", route);
        if (i < IMG_COUNT(bounds))
            fprintf(out, "%g\"} %" PRIu64 "\n", bounds[i], count);
        else
            fprintf(out, "+Inf\"} %" PRIu64 "\n", count);
    }
    fprintf(out, DURATION "_sum{route=\"%s\"} %s\n", route,
            srv_decimal_of((double)counts->microseconds * 1e-6).text);
    fprintf(out, DURATION "_count{route=\"%s\"} %" PRIu64 "\n", route, count);
}

static void write_rows(FILE *out, const srv_tally *tally, void (*write)(FILE *, const row *))
{
    for (const row *each = tally->rows; each < tally->rows + MAX_ROUTES && each->route; each++)
        write(out, each);
}

void srv_tally_write(srv_tally *tally, FILE *out)
{
    fputs("# HELP " RESPONSES " Replies. 499 is a client that left.\n"
          "# TYPE " RESPONSES " counter\n",
          out);
    write_rows(out, tally, write_statuses);
    fputs("# HELP " DURATION " From a request's first line to its reply's last byte.\n"
          "# TYPE " DURATION " histogram\n",
          out);
    write_rows(out, tally, write_times);
}
