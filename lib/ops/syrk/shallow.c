/* An update with so few steps of k that it is little more than one pass over the triangle. */
#include "lib/ops/syrk/syrk.h"

#include "lib/cpu/blocking.h"
#include "lib/cpu/kernel.h"
#include "lib/cpu/scratch.h"

/* Every column reads the operands again, so they have to stay in L1. */
enum { OPERAND_BYTES = XD_STACK_PANEL };

/* Between these sizes, a real update runs mostly in bands of several columns. It may then have any
 * number of steps up to MOST_STEPS. */
enum { LEAST_BANDED = 129, MOST_BANDED = 1024 };

/* Tiles have the faster loop over k, and the column kernel the lower cost at the diagonal. That
 * counts for less as n and k grow. */
enum {
    MOST_STEPS = 8,
    MOST_N_K_K = 2500,            /* n k^2; a complex SYRK has no such limit */
    MOST_COMPLEX_SYR2K_STEPS = 4, /* with more than FEW_ROWS */
    FEW_ROWS = 12,
};

/* A column that does not fill a vector is run in pieces, and with 16 lanes most of a small
 * triangle's are such. */
static int most_steps(const xd_gemm_shape_t *s) {
    enum { MANY_LANES = 16, SHORT_COLUMNS = 32 };
    if (xd_is_complex(s->datatype) && s->n <= XD_GEMV_ROWS)
        return XD_GEMV_STEPS;
    const int lane = xd_type_size(xd_type(s->datatype)->lane);
    if (xd_cpu_isa()->vector_bytes < MANY_LANES * lane || s->n > SHORT_COLUMNS ||
        xd_syrk_kernel(s) != xd_cpu_kernel(s->datatype))
        return MOST_STEPS;
    return s->transa == 'N' ? MOST_STEPS / 2 : MOST_STEPS / 4;
}

bool xd_syrk_is_shallow(const xd_syrk_call_t *call) {
    const xd_gemm_shape_t *s = &call->config->shape;
    const int64_t elements = (int64_t)s->n * s->k;
    if (!xd_is_complex(s->datatype) && s->n >= LEAST_BANDED && s->n <= MOST_BANDED)
        return s->k <= MOST_STEPS;
    if (s->k > most_steps(s) ||
        call->tiling.terms * elements * xd_type_size(s->datatype) > OPERAND_BYTES)
        return false;
    const bool small = elements * s->k <= MOST_N_K_K;
    if (!xd_is_complex(s->datatype))
        return small;
    if (!xd_is_zero(call->scalars.alpha_imaginary) || !xd_is_zero(call->scalars.beta_imaginary))
        return false;
    return call->tiling.terms == 1 ||
           (small && (s->k <= MOST_COMPLEX_SYR2K_STEPS || s->n <= FEW_ROWS));
}

__attribute__((noinline)) static bool run_on_copies(const xd_syrk_call_t *call, xd_triangle_t t) {
    _Alignas(XD_CACHE_LINE) char stack[OPERAND_BYTES];
    const xd_data_t type = call->config->shape.datatype;
    const xd_cpu_kernel_t *kernel = xd_syrk_kernel(&call->config->shape);
    const size_t each = (size_t)t.n * (size_t)t.k * (size_t)xd_type_size(type),
                 bytes = (size_t)t.terms * each;
    char *copies = bytes <= sizeof stack ? stack : xd_scratch_take(XD_SCRATCH_TILES, bytes);
    if (!copies)
        return false;
    for (int term = 0; term < t.terms; term++) {
        char *copy = copies + (size_t)term * each;
        kernel->pack(copy, t.n, t.operand[term], (xd_strides_t){t.ld[term], 1}, t.n, t.k);
        t.operand[term] = copy;
        t.ld[term] = t.n;
    }
    kernel->update_triangle(&t);
    if (copies != stack)
        xd_scratch_return(XD_SCRATCH_TILES, copies);
    return true;
}

/* The tiles of a narrow SYR2K sum only A B', and take the other term from its mirror image. */
bool xd_syrk_shallow(const xd_syrk_call_t *call, bool narrow) {
    const xd_gemm_shape_t *s = &call->config->shape;
    xd_triangle_t t = {s->n,         s->k,   call->tiling.terms, call->upper,
                       .c = call->c, s->ldc, call->scalars};
    for (int term = 0; term < t.terms; term++) {
        const int own = xd_syrk_row_operand(call, term);
        t.operand[term] = call->operand[own];
        t.ld[term] = own ? s->ldb : s->lda;
        t.mirrored[term] = own && narrow;
    }
    if (s->transa == 'N')
        xd_syrk_kernel(s)->update_triangle(&t);
    else if (!run_on_copies(call, t))
        return false;
    xd_set_last_tier(xd_generic_tier.name);
    return true;
}
