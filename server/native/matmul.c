/* A product waits for its share of the pipeline's memory, is loaded on a worker, and runs on the
 * devices. It keeps the result's share until the reply has been sent. */
#include "server/native/matmul.h"

#include <stdlib.h>
#include <strings.h>

#include "server/http/form.h"
#include "server/http/multipart.h"
#include "server/matrix/product.h"

#define HOW "send two .npy files as parts named a and b, as curl -F a=@A.npy -F b=@B.npy does"

typedef struct {
    srv_request *request; /* until it is resumed */
    img_budget *budget;
    img_claim claim;
    srv_product product;
    ce_error error; /* of loading */
} task;

static img_status refuse_option(void *user, const char *name, const char *value, img_error *error)
{
    (void)user;
    (void)value;
    return img_fail(error, IMG_BAD_OPTION, "/v1/matmul takes no options; leave out \"%.60s\"",
                    name);
}

void srv_matmul_prepare(srv_request *request)
{
    img_error error;
    if (srv_read_query(request->connection, refuse_option, NULL, &error) != IMG_OK)
        srv_request_fail(request, &error);
}

static img_status read_operands(const srv_request *request, srv_operand operands[2],
                                img_error *error)
{
    const char *type = srv_request_header(request, MHD_HTTP_HEADER_CONTENT_TYPE);
    const img_span body = request->body;
    srv_multipart form;
    if (!body.size)
        return img_fail(error, IMG_EMPTY, "the body is empty; " HOW);
    if (!srv_is_multipart(type, body))
        return img_fail(error, IMG_BAD_OPTION, "the body is not a multipart form; " HOW);
    if (srv_multipart_open(&form, type, body, error))
        return error->status;
    while (!form.finished) {
        srv_part part;
        if (srv_multipart_next(&form, &part, error))
            return error->status;
        const char *name = (const char *)part.name.data;
        srv_operand *operand = &operands[part.name.size && strncasecmp(name, "b", 1) == 0];
        if (part.name.size != 1 || strncasecmp(name, operand->name, 1) != 0 || operand->file.data)
            return img_fail(error, IMG_BAD_OPTION, "the form has an extra part \"%.*s\"; " HOW,
                            (int)IMG_MIN(part.name.size, 60), name);
        operand->file = part.content;
    }
    for (unsigned i = 0; i < 2; i++) {
        if (!operands[i].file.data)
            return img_fail(error, IMG_EMPTY, "the form has no part %s; " HOW, operands[i].name);
    }
    return IMG_OK;
}

static srv_problem refusal(const img_error *error)
{
    if (error->status != IMG_DAMAGED && error->status != IMG_BAD_OPTION)
        return srv_problem_of(error);
    return srv_problem_make(MHD_HTTP_UNPROCESSABLE_CONTENT,
                            error->status == IMG_DAMAGED ? "damaged_array" : "shape_mismatch", "%s",
                            error->text);
}

static void task_destroy(void *user)
{
    task *work = user;
    srv_product_clear(&work->product);
    img_budget_release(work->budget, work->claim.bytes);
    free(work);
}

static void fail(srv_request *request, const ce_error *cause)
{
    img_error error;
    img_fail_engine(&error, cause);
    if (cause->status == CE_BUSY)
        error.status = IMG_BUSY;
    if (cause->status == CE_NO_DEVICE)
        srv_request_refuse(request, srv_problem_make(MHD_HTTP_UNPROCESSABLE_CONTENT, "no_device",
                                                     "%s", cause->text));
    else
        srv_request_fail(request, &error);
}

static void finish(void *user, const ce_error *cause)
{
    task *work = user;
    srv_request *request = work->request;
    if (cause->status) {
        fail(request, cause);
        task_destroy(work);
    } else {
        srv_product_clear_operands(&work->product);
        img_budget_release(work->budget, work->claim.bytes - work->product.result_bytes);
        work->claim.bytes = work->product.result_bytes;
        request->reply = srv_reply_bytes("application/octet-stream",
                                         srv_product_result(&work->product), task_destroy, work);
    }
    srv_request_resume(request);
}

static ce_status load(void *user)
{
    task *work = user;
    srv_product_load(&work->product, work->request->service->params.engine, &work->error);
    srv_spool_clear(&work->request->upload);
    return CE_OK;
}

static void multiply(void *user, const ce_error *cause)
{
    task *work = user;
    ce_gemm_params gemm = work->product.gemm;
    ce_error error = cause->status ? *cause : work->error;
    gemm.done = finish;
    gemm.user = work;
    gemm.cancellation = &work->request->cancellation;
    if (error.status || ce_gemm_submit(NULL, work->request->service->matmul, &gemm, &error))
        finish(work, &error);
}

static void start(void *user)
{
    task *work = user;
    const ce_job_params job = { .kind = "matrix load",
                                .cost = (double)work->claim.bytes,
                                .host = load,
                                .done = multiply,
                                .user = work,
                                .cancellation = &work->request->cancellation };
    ce_error error;
    if (ce_submit(NULL, work->request->service->params.engine, &job, &error))
        finish(work, &error);
}

void srv_matmul_handle(srv_request *request)
{
    img_budget *budget = img_pipeline_budget(request->service->params.pipeline);
    srv_operand operands[] = { { .name = "a" }, { .name = "b" } };
    srv_product product;
    img_error error;
    if (read_operands(request, operands, &error)) {
        srv_request_fail(request, &error);
        return;
    }
    if (srv_product_plan(&product, operands, budget->limit, &error)) {
        srv_request_refuse(request, refusal(&error));
        return;
    }
    task *work = malloc(sizeof *work);
    if (!work) {
        srv_request_fail_no_memory(request);
    } else if (srv_request_suspend(request)) {
        const size_t bytes = product.operand_bytes + product.result_bytes;
        *work = (task){ request, budget, { bytes, start, .user = work }, .product = product };
        work->claim.cancellation = &request->cancellation;
        img_budget_claim(budget, &work->claim);
    } else {
        free(work);
    }
}
