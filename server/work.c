#include "server/work.h"

#include <stdlib.h>

void srv_work_refuse(srv_request *request, srv_problem problem)
{
    srv_request_refuse(request, problem);
    srv_request_resume(request);
}

void srv_work_fail(srv_request *request, const img_error *error)
{
    srv_request_fail(request, error);
    srv_request_resume(request);
}

void srv_work_fail_no_memory(srv_request *request)
{
    srv_request_fail_no_memory(request);
    srv_request_resume(request);
}

typedef struct {
    srv_request *request;
    void (*probed)(srv_request *, const img_probe *);
    img_probe probe;
    img_error error;
} probing;

static ce_status read_probe(void *user)
{
    probing *work = user;
    return img_probe_read(&work->probe, work->request->file, &work->error) ? CE_HOST : CE_OK;
}

static void end_probing(void *user, const ce_error *cause)
{
    probing *work = user;
    if (cause->status == CE_OK) {
        work->probed(work->request, &work->probe);
        img_probe_clear(&work->probe);
    } else {
        if (!work->error.status)
            img_fail_engine(&work->error, cause);
        srv_work_fail(work->request, &work->error);
    }
    free(work);
}

/* A probe may walk the whole file, so it runs on a worker. */
void srv_work_probe(srv_request *request, void (*probed)(srv_request *, const img_probe *))
{
    probing *work = malloc(sizeof *work);
    if (!work) {
        srv_work_fail_no_memory(request);
        return;
    }
    *work = (probing){ request, .probed = probed };
    const ce_job_params job = { .kind = "probe",
                                .cost = 1,
                                .cancellation = &request->cancellation,
                                .host = read_probe,
                                .done = end_probing,
                                .user = work };
    ce_error cause;
    if (ce_submit(NULL, request->service->params.engine, &job, &cause))
        end_probing(work, &cause);
}

typedef struct {
    srv_request *request;
    void (*made)(srv_request *, img_result *);
} running;

static void end_running(void *user, img_result *result)
{
    const running work = *(running *)user;
    free(user);
    if (result->error.status == IMG_OK) {
        work.made(work.request, result);
        return;
    }
    const img_error error = result->error;
    img_result_destroy(&result);
    srv_work_fail(work.request, &error);
}

void srv_work_run(srv_request *request, void (*made)(srv_request *, img_result *))
{
    running *work = malloc(sizeof *work);
    if (!work) {
        srv_work_fail_no_memory(request);
        return;
    }
    *work = (running){ request, made };
    const img_request order = { request->file, &request->recipe, end_running, work,
                                .cancellation = &request->cancellation };
    img_error error;
    if (img_submit(request->service->params.pipeline, &order, &error)) {
        free(work);
        srv_work_fail(request, &error);
    }
}
