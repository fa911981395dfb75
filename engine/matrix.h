/* Matrix products on every device of an engine: c = a b, in float or double, one or a batch.
 *
 * A product is split over the devices, and cut into tiles where it is larger than their memory.
 * Each element is summed from +0 with one fused multiply-add for each k, in ascending order, and
 * every NaN is stored as the positive quiet one. So the bytes are the same however it was split,
 * on any device that keeps subnormal numbers.
 *
 * The buffers' lives decide what is transferred. Every band needs b, so make that CE_CACHED and it
 * goes to each device once. A CE_RESIDENT c stays on the devices for the next product.
 *
 * Every function is thread-safe. */
#ifndef CE_MATRIX_H
#define CE_MATRIX_H

#include "ce.h"

CE_BEGIN_API

/* Owns the kernels. Those of each type are built on a worker, when a product first needs them. */
typedef struct ce_matmul ce_matmul;

/* All zero is a working default. */
typedef struct {
    enum {
        CE_KERNELS_BY_DEVICE,
        CE_KERNELS_GPU, /* everywhere, to test them without one */
        CE_KERNELS_CPU,
    } kernels;
} ce_matmul_params;

/* The params may be NULL. */
ce_status ce_matmul_create(ce_matmul **out, ce_engine *, const ce_matmul_params *, ce_error *);
void ce_matmul_destroy(ce_matmul **); /* after its products have finished, and before the engine */

typedef enum { CE_FLOAT, CE_DOUBLE } ce_real;

static inline size_t ce_real_size(ce_real type)
{
    return type == CE_DOUBLE ? sizeof(double) : sizeof(float);
}

/* Row after row with nothing between them, and the matrices of a batch likewise. */
typedef struct {
    ce_buffer *buffer;
    size_t offset;  /* in bytes, a multiple of the element's size. One of 16 is faster */
    bool broadcast; /* one matrix serves the whole batch; not for c */
} ce_matrix;

typedef struct {
    ce_real type;      /* devices without double precision take no part in CE_DOUBLE */
    size_t m, n, k;    /* a is m x k, b is k x n and c is m x n. Any of them may be 0 */
    size_t batch;      /* 0 means 1 */
    ce_matrix a, b, c; /* c overlaps neither operand */

    /* As in ce_job_params. */
    void (*done)(void *user, const ce_error *);
    void *user;
    ce_mask devices;
    ce_buffer *follows;
    ce_job *const *after;
    size_t after_count;
    const ce_cancellation *cancellation;
} ce_gemm_params;

/* As ce_submit: the job may be waited for, cancelled, or named in another's `after`, and `out` may
 * be NULL. The buffers are borrowed until it is done. After a failure c is undefined.
 *
 * Where memory is so short that k is cut into slices, ce_job_cancel stops only the last slice, and
 * a device that fails in mid-band fails the product. */
ce_status ce_gemm_submit(ce_job **out, ce_matmul *, const ce_gemm_params *, ce_error *);

ce_status ce_gemm(ce_matmul *, const ce_gemm_params *, ce_error *); /* submits and waits */

CE_END_API

#endif
