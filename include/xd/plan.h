/* A batch or a stack that is prepared once and run many times.
 *
 * Planning checks the items, sorts them, and copies them: the caller's arrays may then be reused.
 * For a device it also builds the kernels and uploads the lists, and waits for both; the
 * arrays may then lie on that device too. Each run gives
 * the result of the call that the plan stands for, whose rules hold: the C blocks are identical or
 * disjoint, overlap no A or B, and are updated in the order of their items. On the CPU and under
 * reproducible accuracy, that means the bits of a loop over the items.
 *
 * A plan is valid until it is released, and must not outlive its registry. Any number of threads
 * may run it at once. A plan for host operands stays on the CPU. */
#ifndef XD_PLAN_H
#define XD_PLAN_H

#include <xd/stack.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct xd_gemm_plan_t xd_gemm_plan_t;

/* Plans xd_gemm_stack, for bases that each run supplies. `count` is below 2^31. Blocks of C that
 * overlap without being identical are refused. NULL on error. */
XD_API xd_gemm_plan_t *xd_gemm_plan_stack(const xd_gemm_item_t items[], int64_t count,
                                          const xd_gemm_desc_t *desc, xd_registry_t *registry);

/* Plans xd_gemm_index, for bases that each run supplies. NULL on error. */
XD_API xd_gemm_plan_t *xd_gemm_plan_index(const int stride_a[], const int stride_b[],
                                          const int stride_c[], int index_stride, int index_base,
                                          int batchsize, const xd_gemm_config_t *config);

/* Plans xd_gemm_batch. The plan keeps these addresses, so its runs take NULL for all three bases.
 * Operands on a device are checked now and not again, and so must stay allocated for as long as
 * the plan is run. NULL on error. */
XD_API xd_gemm_plan_t *xd_gemm_plan_batch(const void *a[], const void *b[], void *c[],
                                          int batchsize, const xd_gemm_config_t *config);

/* Runs a plan. A base may be NULL if no item touches its operand. On a device, all the blocks
 * that count from one base lie in one buffer.
 *
 * On the CPU, a large plan uses several threads. On a device, a run checks the bases and queues a
 * few launches on this thread's stream. It neither allocates device memory nor waits, and so can be
 * captured in a CUDA graph, unless its tier is one that checks the range of its operands. */
XD_API xd_status_t xd_gemm_plan_run(const xd_gemm_plan_t *plan, const void *a, const void *b,
                                    void *c);

/* Runs share `tid` of `ntasks` on the calling thread; the shares may run at once or in any order.
 * A C block belongs to one task, the same in every run of this plan with this `ntasks`, but not the
 * one that an unplanned call would give it to. On a device, task 0 queues everything. */
XD_API xd_status_t xd_gemm_plan_run_task(const xd_gemm_plan_t *plan, const void *a, const void *b,
                                         void *c, int tid, int ntasks);

/* Frees a plan, which no thread may be running, and no graph launched afterwards may have captured.
 * For a device, it first waits for the work that is queued there. NULL does nothing. */
XD_API void xd_gemm_plan_release(xd_gemm_plan_t *plan);

#ifdef __cplusplus
}
#endif
#endif
