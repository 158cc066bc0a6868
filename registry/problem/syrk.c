/* SYRK and SYR2K as a kind of problem. It has no slot of its own, because lib/ops/syrk cuts it into
 * GEMMs. */
#include "registry/problem/gemm.h"

#include <stdio.h>

static xd_status_t check(const xd_problem_t *problem) {
    const xd_gemm_shape_t *s = &problem->syrk.shape;
    if (s->n < 0) /* which xd_shape_check would call m */
        return xd_refuse_size("n", s->n);
    if ((unsigned)s->datatype > XD_DATATYPE_C32)
        return xd_fail(XD_ERROR_ARGUMENT,
                       "datatype is %d (%s), but SYRK and SYR2K take f64, f32, c64 and c32",
                       (int)s->datatype, xd_type(s->datatype)->name);
    if (s->transa == 'C')
        return xd_refuse_letter("transa", 'C', "'N' or 'T': a symmetric update conjugates nothing");
    return xd_shape_check(s);
}

/* The scalars come with each call, so `terms` takes their place. */
static xd_key_t key(const xd_problem_t *problem, bool exact) {
    xd_key_t result = xd_gemm_key(&problem->syrk.shape, 0, exact);
    result.word[XD_KEY_WORDS - 1] = (uint64_t)problem->syrk.terms;
    return result;
}

static xd_cost_t cost(const xd_problem_t *problem) {
    const xd_gemm_shape_t *s = &problem->syrk.shape;
    const xd_type_t *type = xd_type(s->datatype);
    const double inputs = (double)s->n * s->k * problem->syrk.terms,
                 flops = inputs * s->n * type->parts;
    return (xd_cost_t){xd_flops_cost(s->datatype, flops), flops * type->parts,
                       (inputs + (double)s->n * s->n / 2) * type->size};
}

static void describe(const xd_problem_t *problem, char *text, size_t size) {
    const xd_gemm_shape_t *s = &problem->syrk.shape;
    snprintf(text, size, "kind=%s type=%s trans=%c n=%d k=%d",
             problem->syrk.terms == 1 ? "syrk" : "syr2k", xd_type(s->datatype)->name, s->transa,
             s->n, s->k);
}

const xd_problem_kind_t xd_syrk_kind = {XD_KIND_SYRK, check, key, cost, describe};
