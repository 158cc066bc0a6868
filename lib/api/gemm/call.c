/* The entry points that run one GEMM: through a config, or as a one-shot call, which has no
 * dispatch. */
#include "lib/api/gemm/hot_table.h"
#include "lib/api/runtime.h"

#include <xd/unstable/blas.h>

__attribute__((noinline)) static xd_status_t checked_call(const xd_gemm_config_t *config,
                                                          const void *a, const void *b, void *c) {
    xd_status_t status = xd_resolve_config(&config);
    if (status == XD_OK)
        status = xd_shape_check_operands(
            &config->shape, xd_config_chain(config)->options.epilogue.imaginary_alpha, a, b, c);
    return status ? status : xd_counting_call(config, a, b, c);
}

XD_INLINE xd_call_fn *entry_of(const xd_slot_t *slot) {
    return (xd_call_fn *)atomic_load_explicit(&slot->entry, memory_order_acquire);
}

xd_status_t xd_gemm_call(const xd_gemm_config_t *config, const void *a, const void *b, void *c) {
    if (__builtin_expect(!config || !a || !b || !c || !xd_config_slot(config), 0))
        return checked_call(config, a, b, c);
    return entry_of(xd_config_slot(config))(config, a, b, c);
}

static xd_status_t note_and_run(const xd_gemm_config_t *config, const void *a, const void *b,
                                void *c) {
    const xd_status_t status = xd_note_config("call", config, 1);
    if (status != XD_OK)
        return status;
    xd_set_last_tier(xd_config_active_kernel(config)->tier->name);
    return xd_sampling_call(config, a, b, c);
}

static xd_status_t admit_and_run(const xd_gemm_shape_t *shape, const xd_call_options_t *options,
                                 const void *a, const void *b, void *c) {
    xd_chain_t *chain = NULL;
    xd_status_t status = xd_admit(shape, *options, &chain);
    if (status == XD_OK && !(a && b && c))
        status = xd_shape_check_operands(shape, chain->options.epilogue.imaginary_alpha, a, b, c);
    if (status != XD_OK)
        return status;
    xd_gemm_config_t config = xd_config_one_shot(&xd_default_registry, chain, shape, 1);
    if (options->fused)
        xd_set_epilogue_values(&config, options->fused);
    return note_and_run(&config, a, b, c);
}

/* The slow path of one_shot: the shape has no slot, its slot is still counting, or an operand is
 * NULL. */
__attribute__((noinline)) static xd_status_t run_unsettled(const xd_gemm_config_t *config,
                                                           const void *a, const void *b, void *c) {
    if (xd_config_slot(config) && a && b && c)
        return note_and_run(config, a, b, c);
    const xd_call_options_t options = {
        .accuracy = (xd_accuracy_t)(xd_config_chain(config) - xd_own_chains)};
    return admit_and_run(&config->shape, &options, a, b, c);
}

/* The fast path of a one-shot GEMM on the host, with no epilogue. The host's chain for an accuracy
 * has that accuracy as its number. `entry` is loaded early because, where shapes alternate, the
 * jump to it is mispredicted and has to wait for its target. */
XD_INLINE xd_status_t one_shot(const xd_gemm_shape_t shape, const xd_accuracy_t accuracy,
                               const void *a, const void *b, void *c) {
    xd_slot_t *slot = xd_find_slot(&xd_default_registry, &shape, (int)accuracy);
    const xd_gemm_config_t config =
        xd_config(&shape, &xd_default_registry, &xd_own_chains[accuracy], slot);
    xd_call_fn *entry = slot ? entry_of(slot) : xd_counting_call;
    if (__builtin_expect(entry == xd_counting_call || !a || !b || !c, 0))
        return run_unsettled(&config, a, b, c);
    if (accuracy == XD_ACCURACY_FULL)
        xd_hot_table_offer(&config);
    xd_set_last_tier(xd_slot_active_kernel(slot)->tier->name);
    return entry(&config, a, b, c);
}

xd_status_t xd_one_shot(const xd_gemm_shape_t *shape, const xd_call_options_t *options,
                        const void *a, const void *b, void *c) {
    return options ? admit_and_run(shape, options, a, b, c)
                   : one_shot(*shape, XD_ACCURACY_DEFAULT, a, b, c);
}

__attribute__((noinline)) static xd_status_t read_and_run(const xd_gemm_desc_t *desc, const void *a,
                                                          const void *b, void *c) {
    xd_gemm_desc_t read;
    const xd_status_t status = xd_read_desc(desc, &read);
    if (status != XD_OK)
        return status;
    const xd_call_options_t options = xd_options_of(&read, XD_FOR_GEMM);
    return xd_one_shot(&read.shape, &options, a, b, c);
}

/* Whether `desc` can skip xd_read_desc: it has this release's size, sets no option but a valid
 * accuracy, and is not of i8, whose scalars need a check. */
XD_INLINE bool is_bare(const xd_gemm_desc_t *desc) {
    if (!desc || desc->size != sizeof *desc)
        return false;
    uint64_t any = (uint64_t)desc->placement;
#pragma GCC unroll 16
    for (size_t at = offsetof(xd_gemm_desc_t, epilogue); at < sizeof *desc; at += sizeof any) {
        uint64_t word;
        memcpy(&word, (const char *)desc + at, sizeof word);
        any |= word;
    }
    return !any && (unsigned)desc->accuracy <= XD_ACCURACY_FULL &&
           desc->shape.datatype != XD_DATATYPE_I8;
}

xd_status_t xd_gemm(const xd_gemm_desc_t *desc, const void *a, const void *b, void *c) {
    if (!is_bare(desc))
        return read_and_run(desc, a, b, c);
    const xd_gemm_shape_t *s = &desc->shape;
    return one_shot(xd_shape(s->datatype, s->transa, s->transb, s->m, s->n, s->k, s->lda, s->ldb,
                             s->ldc, xd_rounded(s->datatype, s->alpha),
                             xd_rounded(s->datatype, s->beta)),
                    desc->accuracy, a, b, c);
}

xd_status_t xd_dgemm(char transa, char transb, int m, int n, int k, double alpha, const double *a,
                     int lda, const double *b, int ldb, double beta, double *c, int ldc) {
    return one_shot(xd_shape(XD_DATATYPE_F64, transa, transb, m, n, k, lda, ldb, ldc, alpha, beta),
                    XD_ACCURACY_DEFAULT, a, b, c);
}

xd_status_t xd_sgemm(char transa, char transb, int m, int n, int k, float alpha, const float *a,
                     int lda, const float *b, int ldb, float beta, float *c, int ldc) {
    return one_shot(xd_shape(XD_DATATYPE_F32, transa, transb, m, n, k, lda, ldb, ldc, alpha, beta),
                    XD_ACCURACY_DEFAULT, a, b, c);
}

XD_INLINE xd_status_t for_drop_in(const xd_gemm_shape_t shape, const void *a, const void *b,
                                  void *c) {
    if ((shape.m | shape.n | shape.k) < XD_BLAS_TINY ||
        (shape.m == 1 && (int64_t)shape.n * shape.k < XD_BLAS_TINY_GEMV))
        return one_shot(shape, XD_ACCURACY_FULL, a, b, c);
    const int outer = xd_blas_enter();
    const xd_status_t status = one_shot(shape, XD_ACCURACY_FULL, a, b, c);
    xd_blas_leave(outer);
    return status;
}

xd_status_t xd_dgemm_full(char transa, char transb, int m, int n, int k, double alpha,
                          const double *a, int lda, const double *b, int ldb, double beta,
                          double *c, int ldc) {
    return for_drop_in(
        xd_shape(XD_DATATYPE_F64, transa, transb, m, n, k, lda, ldb, ldc, alpha, beta), a, b, c);
}

xd_status_t xd_sgemm_full(char transa, char transb, int m, int n, int k, float alpha,
                          const float *a, int lda, const float *b, int ldb, float beta, float *c,
                          int ldc) {
    return for_drop_in(
        xd_shape(XD_DATATYPE_F32, transa, transb, m, n, k, lda, ldb, ldc, alpha, beta), a, b, c);
}
