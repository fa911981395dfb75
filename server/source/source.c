#include "server/source/source.h"

#include <semaphore.h>
#include <stdlib.h>
#include <string.h>

#include "server/source/fetcher.h"
#include "server/source/local.h"
#include "server/source/network.h"
#include "server/work.h"

static srv_transfer *create(const srv_fetch_params *params)
{
    const size_t size = strlen(params->url) + 1;
    srv_transfer *transfer = calloc(1, sizeof *transfer + size);
    if (!transfer)
        return NULL;
    memcpy(transfer->text, params->url, size);
    transfer->policy = *params->policy;
    if (transfer->policy.timeout <= 0)
        transfer->policy.timeout = SRV_DEFAULT_SOURCE_TIMEOUT;
    if (!transfer->policy.user_agent)
        transfer->policy.user_agent = "imgcl/" IMGCL_VERSION;
    for (size_t i = 0; i < params->header_count; i++) {
        if (params->headers[i].value)
            srv_reply_add_header(&transfer->headers, params->headers[i].name,
                                 params->headers[i].value);
    }
    if (!transfer->headers.broken)
        return transfer;
    srv_reply_clear(&transfer->headers);
    free(transfer);
    return NULL;
}

static void destroy(void *owner)
{
    srv_transfer *transfer = owner;
    srv_spool_clear(&transfer->spool);
    srv_reply_clear(&transfer->headers);
    free(transfer);
}

static void start(srv_transfer *transfer)
{
    if (!srv_transfer_admit(transfer, &transfer->url, transfer->text))
        srv_transfer_end(transfer);
    else if (transfer->url.scheme == SRV_LOCAL)
        srv_local_start(transfer);
    else
        srv_fetcher_add(transfer->fetcher, transfer);
}

static bool holds_memory(const srv_request *request)
{
    bool holds = request->upload.capacity;
    for (const srv_transfer *each = request->sources; each; each = each->next_of_request)
        holds |= each->spool.capacity != 0;
    return holds;
}

static void hand_to_request(srv_transfer *transfer)
{
    srv_request *request = transfer->request;
    if (!request->abandoned) {
        srv_source_tally *tally = &request->service->fetched;
        tally->results[transfer->source.failure]++;
        tally->bytes += transfer->source.file.size;
        transfer->fetched(request, &transfer->source);
        return;
    }
    img_error error;
    img_fail_cancelled(&error);
    srv_work_fail(request, &error);
}

void srv_fetch(srv_request *request, const srv_fetch_params *params,
               void (*fetched)(srv_request *, const srv_source *))
{
    const srv_service *service = request->service;
    srv_transfer *transfer = create(params);
    if (!transfer) {
        srv_work_fail_no_memory(request);
        return;
    }
    transfer->spool = (srv_spool){ service->intake, .engine = service->params.engine };
    transfer->may_wait = !holds_memory(request);
    transfer->done = hand_to_request;
    transfer->request = request;
    transfer->fetched = fetched;
    transfer->fetcher = service->fetcher;
    transfer->next_of_request = request->sources;
    request->sources = transfer;
    start(transfer);
}

srv_reply srv_source_reply(srv_request *request, const srv_source *source, const char *media_type)
{
    srv_transfer **link = &request->sources;
    while (&(*link)->source != source)
        link = &(*link)->next_of_request;
    srv_transfer *transfer = *link;
    *link = transfer->next_of_request;
    return srv_reply_bytes(media_type, source->file, destroy, transfer);
}

void srv_sources_clear(srv_request *request)
{
    while (request->sources) {
        srv_transfer *transfer = request->sources;
        request->sources = transfer->next_of_request;
        destroy(transfer);
    }
}

srv_source_failure srv_source_check(const srv_source_policy *policy, const char *url)
{
    srv_transfer trial = { .policy = *policy };
    srv_transfer_admit(&trial, &trial.url, url);
    return trial.source.failure;
}

img_status srv_source_check_network(img_error *error)
{
    srv_network *network;
    const img_status status = srv_network_create(&network, -1, error);
    srv_network_destroy(&network);
    return status;
}

static void wake_loader(srv_transfer *transfer)
{
    sem_post(transfer->loaded);
}

static img_status load(srv_transfer *transfer, img_bytes *out, img_error *error)
{
    const srv_source *source = &transfer->source;
    sem_t loaded;
    sem_init(&loaded, 0, 0);
    transfer->loaded = &loaded;
    transfer->done = wake_loader;
    start(transfer);
    while (sem_wait(&loaded) != 0)
        continue;
    sem_destroy(&loaded);
    transfer->loaded = NULL;
    if (source->failure)
        return img_fail(error, IMG_BAD_OPTION, "%s", source->problem.detail);
    if (!source->file.size)
        return img_fail(error, IMG_EMPTY, "the source is empty");
    if (!(out->data = malloc(source->file.size)))
        return img_fail_no_memory(error);
    memcpy(out->data, source->file.data, source->file.size);
    out->size = source->file.size;
    return IMG_OK;
}

img_status srv_source_load(const srv_source_policy *policy, const char *url, img_bytes *out,
                           img_error *error)
{
    *out = (img_bytes){ 0 };
    srv_intake *intake = srv_intake_create(SRV_DEFAULT_MAX_BODY, SRV_DEFAULT_MAX_BODY);
    srv_fetcher *fetcher = srv_fetcher_create();
    srv_transfer *transfer = create(&(srv_fetch_params){ policy, .url = url });
    if (transfer) {
        transfer->spool.intake = intake;
        transfer->fetcher = fetcher;
    }
    const img_status status =
        intake && fetcher && transfer ? load(transfer, out, error) : img_fail_no_memory(error);
    srv_fetcher_destroy(&fetcher);
    if (transfer)
        destroy(transfer);
    srv_intake_destroy(&intake);
    return status;
}
