#include "jit/gpu/solve/probe.h"

#include "jit/gpu/run/sample.h"

#include <math.h>
#include <stdlib.h>

enum { FAILING_ITEM = 1 };

/* One buffer holds all A, all B, the pivots and then `info`. The offsets are in bytes. */
typedef struct {
    xd_solve_problem_t problem;
    int64_t count, stride_a, stride_b;
    size_t b, ipiv, info, bytes;
} sample_t;

/* Every column and every item is followed by an element that must not change. */
static sample_t lay_out(const xd_solve_problem_t *original, int most_nrhs, int64_t count) {
    sample_t s = {*original, .count = count};
    xd_solve_problem_t *p = &s.problem;
    const size_t size = (size_t)xd_solve_element_size(p);
    p->nrhs = (int)xd_min(p->nrhs, most_nrhs);
    p->lda = p->n + 1;
    p->ldb = (p->steps.by_rows ? p->nrhs : p->n) + 1;
    s.stride_a = (int64_t)p->lda * p->n + 1;
    s.stride_b = (int64_t)p->ldb * (p->steps.by_rows ? p->n : p->nrhs) + 1;
    s.b = (size_t)(count * s.stride_a) * size;
    s.ipiv = s.b + (size_t)(count * s.stride_b) * size;
    s.info = s.ipiv + (size_t)(count * p->n) * sizeof(int);
    s.bytes = s.info + (size_t)count * sizeof(int);
    return s;
}

/* Each column has one dominant element, so the matrices are well conditioned. For an LU it lies off
 * the diagonal, and must become the pivot. */
static void fill(const sample_t *s, void *data) {
    const xd_solve_problem_t *p = &s->problem;
    int *ipiv = (void *)((char *)data + s->ipiv), *info = (void *)((char *)data + s->info);
    uint64_t state = 1;
    for (int64_t i = 0; i < s->count * (s->stride_a + s->stride_b); i++)
        xd_put_number(p->type, data, i, (xd_sample_random(&state) - 1.5) / p->n);
    for (int64_t item = 0; item < s->count; item++) {
        const int64_t shift = p->steps.factor == XD_FACTOR_LU ? item + 1 : 0;
        const bool fails = item == FAILING_ITEM && p->steps.factor != XD_FACTOR_NONE;
        for (int64_t j = 0; j < p->n; j++) {
            const int64_t column = item * s->stride_a + j * p->lda;
            xd_put_number(p->type, data, column + (j + shift) % p->n, xd_sample_random(&state));
            for (int i = 0; fails && j == p->n / 2 && i < p->n; i++)
                xd_put_number(p->type, data, column + i, 0);
            ipiv[item * p->n + j] = (int)(1 + j + (item + 3 * j + 1) % (p->n - j));
        }
        info[item] = -1;
    }
}

static void run_on_cpu(const sample_t *s, xd_cpu_solve_fn *solve, char *data) {
    const xd_solve_problem_t *p = &s->problem;
    const int64_t size = xd_solve_element_size(p);
    int *ipiv = (void *)(data + s->ipiv), *info = (void *)(data + s->info);
    for (int64_t i = 0; i < s->count; i++)
        info[i] = solve(p, data + i * s->stride_a * size, ipiv + i * p->n,
                        data + s->b + i * s->stride_b * size);
}

static bool agrees(const sample_t *s, const char *cpu, const char *gpu, bool exactly) {
    const xd_data_t type = s->problem.type;
    const size_t first_exact = exactly ? 0 : s->ipiv;
    for (int64_t i = 0; !exactly && i < s->count * (s->stride_a + s->stride_b); i++)
        if (!(fabs(xd_number_at(type, gpu, i) - xd_number_at(type, cpu, i)) <=
              (type == XD_DATATYPE_F64 ? 0x1p-46 : 0x1p-17)))
            return false;
    return memcmp(cpu + first_exact, gpu + first_exact, s->bytes - first_exact) == 0;
}

static const void *run_on_gpu(const sample_t *s, const xd_specialised_t *kernel, xd_lease_t *lease,
                              const void *data) {
    if (!xd_lease_reserve(lease, XD_OPERAND_C, s->bytes))
        return NULL;
    const xd_address_t at = lease->buffers[XD_OPERAND_C].address;
    const xd_resident_solves_t batch = {&s->problem,  at,          at + s->ipiv, at + s->b,
                                        at + s->info, s->stride_a, s->stride_b,  s->count};
    return xd_upload(lease, at, data, s->bytes) && xd_flush(lease) &&
                   xd_launch_solves(kernel, &lease->queue, &batch, lease->reason)
               ? xd_download(lease, at, s->bytes)
               : NULL;
}

bool xd_probe_solve(const xd_request_t *request, int most_nrhs, const xd_specialised_t *kernel,
                    xd_lease_t *lease) {
    const xd_chain_t *chain = request->chain;
    const sample_t s = lay_out(&request->problem.solve, most_nrhs, kernel->per_block + 1);
    void *data = calloc(1, s.bytes);
    if (!data)
        return xd_give_up(lease->reason, XD_ERROR_MEMORY, "out of memory for the probe's operands");
    fill(&s, data);
    const void *result = run_on_gpu(&s, kernel, lease, data);
    run_on_cpu(&s, (xd_cpu_solve_fn *)xd_entry_point(&chain->fallback.kernel, XD_ENTRY_CALL), data);
    const bool ok = result && (agrees(&s, data, result, chain->options.isa->fused) ||
                               xd_decline(lease->reason, "the probe did not get the CPU's bits"));
    free(data);
    return ok;
}
