#include "server/report/metrics.h"

#include <string.h>

#include "server/request.h"
#include "server/text.h"

/* Counters are the metrics whose names end in _total. */
static void declare(FILE *out, const char *name, const char *help)
{
    fprintf(out, "# HELP imgcl_%s %s\n# TYPE imgcl_%s %s\n", name, help, name,
            strstr(name, "_total") ? "counter" : "gauge");
}

static void single(FILE *out, const char *name, const char *help, double value)
{
    declare(out, name, help);
    fprintf(out, "imgcl_%s %s\n", name, srv_decimal_of(value).text);
}

/* `label` is ours, and needs no escaping. */
static void sample(FILE *out, const char *name, const char *key, const char *label, double value)
{
    fprintf(out, "imgcl_%s{%s=\"%s\"} %s\n", name, key, label, srv_decimal_of(value).text);
}

static void write_http(FILE *out, srv_service *service)
{
    const srv_watch_stats stats = srv_watch_get_stats(service->watch);
    srv_tally_write(service->tally, out);
    single(out, "http_connections", "Open connections.", stats.connections);
    single(out, "http_requests_open", "Requests being read, worked on or answered.", stats.open);
    single(out, "http_requests_queued", "Those that wait or are being worked on.", stats.suspended);
    single(out, "http_queue_limit", "The queue setting.", service->params.queue);
    if (service->access_log)
        single(out, "log_lines_dropped_total",
               "Lines that the access log's reader was too slow for.",
               srv_access_log_dropped(service->access_log));
}

static void write_memory(FILE *out, srv_service *service)
{
    const srv_params *params = &service->params;
    const srv_intake_stats uploads = srv_intake_get_stats(service->intake);
    const img_pipeline_stats images = img_pipeline_get_stats(params->pipeline);
    const srv_store_stats cache = srv_cache_get_stats(service->cache).store;
    const char *name = "memory_used_bytes";
    single(out, "memory_budget_bytes", "The memory setting.", params->memory);
    declare(out, name, "What is reserved of it.");
    sample(out, name, "use", "uploads", uploads.bytes);
    sample(out, name, "use", "images", images.memory);
    sample(out, name, "use", "cache", cache.bytes);
    declare(out, name = "memory_peak_bytes", "The most that ever was.");
    sample(out, name, "use", "uploads", uploads.bytes_peak);
    sample(out, name, "use", "images", images.memory_peak);
    sample(out, name, "use", "cache", cache.bytes_peak);
    single(out, "uploads_waiting", "Requests that wait for memory for their file.",
           uploads.waiting);
}

static void write_pools(FILE *out, ce_engine *engine)
{
    const ce_memory_stats stats = ce_memory_get_stats(engine);
    const char *name = "memory_pool_bytes";
    declare(out, name, "Host memory that the engine's pools hold.");
    sample(out, name, "pool", "pageable", stats.pooled);
    sample(out, name, "pool", "pinned", stats.pinned);
    declare(out, name = "memory_pool_idle_bytes", "The part of it that is not in use.");
    sample(out, name, "pool", "pageable", stats.pooled_idle);
    sample(out, name, "pool", "pinned", stats.pinned_idle);
}

static void write_sources(FILE *out, srv_service *service)
{
    const char *name = "sources_total";
    declare(out, name, "Fetches, by how they ended.");
    for (unsigned result = 0; result < SRV_SOURCE_RESULTS; result++)
        sample(out, name, "result", srv_source_code(result), service->fetched.results[result]);
    single(out, "source_bytes_total", "Bytes of the files fetched.", service->fetched.bytes);

    const srv_cache_stats cache = srv_cache_get_stats(service->cache);
    declare(out, name = "cache_requests_total", "GET requests for images, by whose work they got.");
    sample(out, name, "result", "hit", cache.hits);
    sample(out, name, "result", "coalesced", cache.coalesced);
    sample(out, name, "result", "miss", cache.misses);
    single(out, "cache_requests_waiting", "Those that wait for an identical one.", cache.following);
    single(out, "cache_entries", "Replies in the result cache.", cache.store.entries);
    single(out, "cache_evictions_total", "Replies that made way for others.",
           cache.store.evictions);
}

static void write_pipeline(FILE *out, img_pipeline *pipeline)
{
    const img_pipeline_stats stats = img_pipeline_get_stats(pipeline);
    const char *name = "images_total";
    declare(out, name, "Input images, by how their work ended.");
    sample(out, name, "result", "succeeded", stats.succeeded);
    sample(out, name, "result", "failed", stats.failed);
    sample(out, name, "result", "cancelled", stats.cancelled);

    declare(out, name = "jpeg_decodes_total", "JPEGs, by the route that gave their pixels.");
    for (img_route route = IMG_ROUTE_DEVICE; route <= IMG_ROUTE_LIBRARY; route++)
        sample(out, name, "route", img_route_name(route), stats.jpeg_decodes[route]);
    single(out, "jpeg_fallbacks_total", "JPEGs that a device handed back to the host.",
           stats.jpeg_fallbacks);

    declare(out, name = "stage_seconds_total", "Time that images spent in each stage.");
    for (img_stage stage = 0; stage <= IMG_STAGE_ENCODE; stage++)
        sample(out, name, "stage", img_stage_name(stage), stats.seconds[stage]);

    single(out, "images_open", "Images queued or being worked on.", stats.open);
}

typedef struct {
    const char *name, *help;
    double value;
} figure;

/* The format wants each metric's lines together, so this is asked for one figure at a time. */
static figure device_figure(const ce_device_stats *stats, size_t index)
{
    const figure figures[] = {
        { "device_enabled", "1 unless the device has been given up.", stats->enabled },
        { "device_failures_total", "Pieces of work that it failed.", stats->failures },
        { "device_bands_total", "Pieces of work finished.", stats->bands },
        { "device_items_total", "Jobs in those pieces; a batch has several.", stats->items },
        { "device_busy_seconds_total", "Time with work in flight.", stats->busy_seconds },
        { "device_uploaded_bytes_total", "Bytes copied to the device.", stats->uploaded },
        { "device_downloaded_bytes_total", "Bytes copied from the device.", stats->downloaded },
        { "device_memory_bytes", "Device memory held.", stats->memory },
        { "device_memory_peak_bytes", "The most device memory ever held.", stats->memory_peak },
    };
    return index < IMG_COUNT(figures) ? figures[index] : (figure){ 0 };
}

static void write_devices(FILE *out, ce_engine *engine)
{
    const unsigned count = ce_device_count(engine);
    ce_device_stats stats[CE_MAX_DEVICES] = { 0 };
    for (unsigned i = 0; i < count; i++)
        stats[i] = ce_device_get_stats(engine, i);

    figure metric;
    for (size_t index = 0; (metric = device_figure(stats, index)).name; index++) {
        declare(out, metric.name, metric.help);
        for (unsigned i = 0; i < count; i++) {
            const ce_device_info *device = ce_device(engine, i);
            fprintf(out, "imgcl_%s{device=\"%u\",name=\"", metric.name, device->system_index);
            srv_write_label(out, device->name);
            fprintf(out, "\"} %s\n", srv_decimal_of(device_figure(&stats[i], index).value).text);
        }
    }
}

void srv_write_metrics(FILE *out, void *user)
{
    srv_service *service = user;
    declare(out, "build_info", "Always 1.");
    sample(out, "build_info", "version", IMGCL_VERSION, 1);
    write_http(out, service);
    write_memory(out, service);
    write_pools(out, service->params.engine);
    write_sources(out, service);
    write_pipeline(out, service->params.pipeline);
    write_devices(out, service->params.engine);
    single(out, "workers", "Host threads.", ce_worker_count(service->params.engine));
}
