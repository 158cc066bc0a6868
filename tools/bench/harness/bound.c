#include "bound.h"

#include "own.h"

#include <stdlib.h>

xd_gemm_shape_t application_shape(const operator_t *s, application_t how) {
    return make_shape(how.type, "NN", how.column_major ? s->rows : how.columns,
                      how.column_major ? how.columns : s->rows, s->cols, 0, 1, how.beta);
}

/* Writes the operator as the GEMM's A or B. */
static void store_operator(const operator_t *s, application_t how, void *to) {
    for (int64_t i = 0; i < s->rows; i++)
        for (int64_t j = 0; j < s->cols; j++) {
            const int64_t at = how.column_major ? i + j * s->rows : i * s->cols + j;
            if (how.type == XD_DATATYPE_F64)
                ((double *)to)[at] = s->values[i * s->cols + j];
            else
                ((float *)to)[at] = (float)s->values[i * s->cols + j];
        }
}

xd_gemm_packed_t *bind_operator(const operator_t *s, application_t how, xd_registry_t *registry) {
    const xd_gemm_desc_t desc = desc_of(application_shape(s, how));
    const xd_gemm_config_t *config = xd_gemm_dispatch_desc(&desc, registry);
    void *stored = allocate((size_t)s->rows * (size_t)s->cols * sizeof(double));
    store_operator(s, how, stored);
    require(config);
    xd_gemm_packed_t *packed = (how.column_major ? xd_gemm_bind_a : xd_gemm_bind_b)(config, stored);
    require(packed);
    free(stored);
    return packed;
}

work_t operator_work(const operator_t *s, application_t how, size_t bytes) {
    const work_t work = shared_operand_work(application_shape(s, how), !how.column_major, bytes);
    store_operator(s, how, how.column_major ? work.a : work.b);
    return work;
}

static void run_blocks(const xd_gemm_packed_t *packed, const work_t *w, bool column_major,
                       long repeats) {
    const void *x = column_major ? w->b : w->a;
    const int64_t x_stride = block_size(&w->shape, column_major),
                  y_stride = block_size(&w->shape, 2);
    while (repeats-- > 0)
        if (w->count == 1)
            xd_gemm_call_packed(packed, x, w->c);
        else
            xd_gemm_strided_packed(packed, x, x_stride, w->c, y_stride, w->count);
}

static void run_bound_a(const contestant_t *self, const work_t *w, long repeats) {
    run_blocks(self->state, w, true, repeats);
}

static void run_bound_b(const contestant_t *self, const work_t *w, long repeats) {
    run_blocks(self->state, w, false, repeats);
}

contestant_t own_bound_contestant(const operator_t *matrix, application_t how) {
    xd_gemm_packed_t *packed = bind_operator(matrix, how, NULL);
    require(xd_gemm_promote_packed(packed) == XD_OK);
    xd_registry_wait(NULL);
    return (contestant_t){"xd", how.column_major ? run_bound_a : run_bound_b, release_packed,
                          .state = packed};
}

const char *bound_tier(const contestant_t *contestant, const work_t *work) {
    contestant->run(contestant, work, 1);
    return work->count == 1 && !xd_gemm_skips_zeros(contestant->state)
               ? xd_gemm_tier_packed(contestant->state)
               : xd_last_tier();
}
