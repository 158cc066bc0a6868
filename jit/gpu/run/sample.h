/* xd's own operands, for probes and timings. */
#ifndef XD_JIT_GPU_RUN_SAMPLE_H
#define XD_JIT_GPU_RUN_SAMPLE_H

#include "jit/config.h"
#include "jit/gpu/device/lease.h"

/* Each operand is a row of blocks between two margins, so that a kernel that strays a little does
 * so within the buffer. The blocks hold full mantissas in [1, 2); around A's and B's lie NaNs. */
typedef struct {
    xd_gemm_config_t config;
    int64_t count;
    char *data[XD_OPERANDS];
    size_t bytes[XD_OPERANDS];
    size_t first[XD_OPERANDS], step[XD_OPERANDS]; /* in bytes */
} xd_sample_t;

/* The next of a fixed sequence in [1, 2). */
double xd_sample_random(uint64_t *state);

/* If `skewed`, the blocks lie off every vector's alignment. To be freed even if this fails. */
bool xd_sample_create(xd_sample_t *sample, xd_gemm_config_t config, int64_t count, bool skewed,
                      xd_reason_t *reason);
void xd_sample_free(xd_sample_t *sample);

/* Multiplies each element of an operand's blocks. */
void xd_sample_scale(xd_sample_t *sample, xd_operand_t operand, double factor);

/* Counted from the start of the buffer. */
double xd_sample_element(const xd_sample_t *sample, xd_operand_t operand, const void *data,
                         size_t index);

/* Its first `count` items, where they lie on the host or, if `lease` is given, on the device. */
xd_batch_t xd_sample_batch(const xd_sample_t *sample, const xd_lease_t *lease, int64_t count);

/* Copies it as it lies into the lease's buffers. */
bool xd_sample_upload(const xd_sample_t *sample, xd_lease_t *lease);

/* Runs a batch on this thread, with the CPU kernel of its config. */
void xd_run_on_cpu(const xd_batch_t *batch);

#endif
