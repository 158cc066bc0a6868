/* Operands that xd generates for probes and timings. A sample owns its host memory, and is for one
 * thread. A function that returns false has filled in `reason` or lease->reason. */
#ifndef XD_JIT_GPU_RUN_SAMPLE_H
#define XD_JIT_GPU_RUN_SAMPLE_H

#include "jit/config.h"
#include "jit/gpu/device/lease.h"

/* Each operand's buffer holds `count` matrices between two margins, so that a kernel that strays a
 * little stays within the buffer. The elements lie in [1, 2) and use the whole mantissa. Everything
 * around A's and B's elements is NaN, which exposes a stray read. Imaginary parts are a quarter as
 * large, so that complex sums do not cancel.
 *
 * `config` has values for its chain's epilogue, which suit sums of about 2.25 k. */
typedef struct {
    xd_gemm_config_t config;
    xd_gemm_config_t uploaded; /* `config` as xd_sample_upload found it, with the device's bias */
    void *bias;
    int64_t count;
    char *data[XD_OPERANDS];
    size_t bytes[XD_OPERANDS];
    size_t first[XD_OPERANDS], step[XD_OPERANDS]; /* bytes to the first matrix, and between two */
} xd_sample_t;

/* The next number in [1, 2) of a pseudo-random sequence that `*state` determines. */
double xd_sample_random(uint64_t *state);

/* If `skewed`, the matrices are shifted by an element, off the alignment of vectors. Call
 * xd_sample_free even if this fails. */
bool xd_sample_create(xd_sample_t *sample, xd_gemm_config_t config, int64_t count, bool skewed,
                      xd_reason_t *reason);
void xd_sample_free(xd_sample_t *sample);

/* Multiplies each element of an operand's matrices by `factor`. */
void xd_sample_scale(xd_sample_t *sample, xd_operand_t operand, double factor);

/* Multiplies step p of op(A) by 2^e(p) and of op(B) by 2^-e(p), where e spans 60 binades. That
 * changes no product, but defeats arithmetic that shares an exponent along k. */
void xd_sample_spread(xd_sample_t *sample);

/* Gives the epilogue new values, which suit sums `factor` times as large. */
void xd_sample_scale_epilogue(xd_sample_t *sample, double factor);

/* Number `index` of `data`, which has the operand's type. A complex element counts as two. */
double xd_sample_element(const xd_sample_t *sample, xd_operand_t operand, const void *data,
                         size_t index);

/* A batch of the sample's first `count` items. It addresses the host's copy if `lease` is NULL, and
 * else the copy that xd_sample_upload has made. */
xd_batch_t xd_sample_batch(const xd_sample_t *sample, const xd_lease_t *lease, int64_t count);

/* Copies the sample, margins included, into the lease's buffers for A, B and C. */
bool xd_sample_upload(xd_sample_t *sample, xd_lease_t *lease);

/* Runs a batch on this thread, with the CPU kernel of its config. */
void xd_run_on_cpu(const xd_batch_t *batch);

#endif
