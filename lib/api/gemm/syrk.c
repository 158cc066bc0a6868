/* The entry points of SYRK and SYR2K. */
#include <xd/syrk.h>

#include "lib/api/runtime.h"
#include "lib/batch/tasks.h"
#include "lib/ops/syrk/syrk.h"

#include <xd/unstable/blas.h>

XD_INLINE xd_gemm_shape_t shape_of(xd_data_t datatype, char trans, int n, int k, int lda, int ldb,
                                   int ldc) {
    return xd_shape(datatype, trans, xd_transpose_letter(datatype, trans) == 'N' ? 'T' : 'N', n, n,
                    k, lda, ldb, ldc, 1, 0);
}

static xd_call_options_t tile_options(const xd_gemm_backend_t *backend) {
    return (xd_call_options_t){.backend = backend, .purpose = XD_FOR_TILES};
}

static xd_status_t note_dispatch(const xd_gemm_config_t *tile) {
    return xd_note_config("dispatch", tile, 0);
}

XD_INLINE xd_status_t admit(const xd_gemm_shape_t *shape, int terms, xd_call_options_t options,
                            xd_chain_t **chain) {
    xd_problem_t problem; /* not zeroed, which would take as long as a tiny update */
    problem.syrk = (xd_syrk_problem_t){*shape, terms};
    xd_status_t status = xd_syrk_kind.check(&problem);
    if (status == XD_OK)
        status = xd_start();
    return status ? status : xd_chain_for(options, shape->datatype, chain);
}

static xd_status_t dispatch_copy(xd_gemm_config_t *config, xd_gemm_shape_t shape, int terms,
                                 xd_call_options_t options, xd_registry_t *registry) {
    if (!config)
        return xd_fail_null("config");
    xd_chain_t *chain = NULL;
    xd_status_t status = admit(&shape, terms, options, &chain);
    if (status != XD_OK)
        return status;
    xd_gemm_config_t copy;
    xd_syrk_config(&copy, &shape, terms, xd_registry_or_default(registry), chain);
    if (xd_syrk_has_tiles(&copy)) {
        status = xd_for_each_tile(&copy, note_dispatch);
        xd_keep_tiles(&copy);
    }
    if (status == XD_OK)
        *config = copy;
    return status;
}

static xd_gemm_config_t *dispatch_pointer(xd_gemm_shape_t shape, int terms,
                                          xd_call_options_t options, xd_registry_t *registry) {
    xd_gemm_config_t copy;
    return dispatch_copy(&copy, shape, terms, options, registry) == XD_OK
               ? xd_config_intern_syrk(&copy)
               : NULL;
}

static xd_status_t copy_desc(xd_gemm_config_t *config, const xd_gemm_desc_t *desc, int terms,
                             xd_registry_t *registry) {
    xd_gemm_desc_t read;
    const xd_status_t status = xd_read_desc(desc, &read);
    if (status != XD_OK)
        return status;
    const xd_gemm_shape_t s = read.shape;
    return dispatch_copy(
        config, shape_of(s.datatype, s.transa, s.n, s.k, s.lda, terms == 2 ? s.ldb : s.lda, s.ldc),
        terms, xd_options_of(&read, XD_FOR_TILES), registry);
}

static xd_gemm_config_t *dispatch_desc(const xd_gemm_desc_t *desc, int terms,
                                       xd_registry_t *registry) {
    xd_gemm_config_t copy;
    return copy_desc(&copy, desc, terms, registry) == XD_OK ? xd_config_intern_syrk(&copy) : NULL;
}

xd_gemm_config_t *xd_syr2k_dispatch_rt(xd_data_t datatype, int n, int k, int lda, int ldb, int ldc,
                                       const xd_gemm_backend_t *backend, xd_registry_t *registry) {
    return dispatch_pointer(shape_of(datatype, 'N', n, k, lda, ldb, ldc), 2, tile_options(backend),
                            registry);
}

xd_gemm_config_t *xd_syrk_dispatch_rt(xd_data_t datatype, int n, int k, int lda, int ldc,
                                      const xd_gemm_backend_t *backend, xd_registry_t *registry) {
    return dispatch_pointer(shape_of(datatype, 'N', n, k, lda, lda, ldc), 1, tile_options(backend),
                            registry);
}

xd_gemm_config_t *xd_syr2k_dispatch(xd_data_t datatype, int n, int k, int lda, int ldb, int ldc,
                                    xd_registry_t *registry) {
    return xd_syr2k_dispatch_rt(datatype, n, k, lda, ldb, ldc, NULL, registry);
}

xd_gemm_config_t *xd_syrk_dispatch(xd_data_t datatype, int n, int k, int lda, int ldc,
                                   xd_registry_t *registry) {
    return xd_syrk_dispatch_rt(datatype, n, k, lda, ldc, NULL, registry);
}

int xd_syr2k_dispatch_cpy(xd_gemm_config_t *config, xd_data_t datatype, int n, int k, int lda,
                          int ldb, int ldc, xd_registry_t *registry) {
    return dispatch_copy(config, shape_of(datatype, 'N', n, k, lda, ldb, ldc), 2,
                         tile_options(NULL), registry) == XD_OK;
}

int xd_syrk_dispatch_cpy(xd_gemm_config_t *config, xd_data_t datatype, int n, int k, int lda,
                         int ldc, xd_registry_t *registry) {
    return dispatch_copy(config, shape_of(datatype, 'N', n, k, lda, lda, ldc), 1,
                         tile_options(NULL), registry) == XD_OK;
}

xd_gemm_config_t *xd_syrk_dispatch_desc(const xd_gemm_desc_t *desc, xd_registry_t *registry) {
    return dispatch_desc(desc, 1, registry);
}

xd_gemm_config_t *xd_syr2k_dispatch_desc(const xd_gemm_desc_t *desc, xd_registry_t *registry) {
    return dispatch_desc(desc, 2, registry);
}

int xd_syrk_dispatch_desc_cpy(xd_gemm_config_t *config, const xd_gemm_desc_t *desc,
                              xd_registry_t *registry) {
    return copy_desc(config, desc, 1, registry) == XD_OK;
}

int xd_syr2k_dispatch_desc_cpy(xd_gemm_config_t *config, const xd_gemm_desc_t *desc,
                               xd_registry_t *registry) {
    return copy_desc(config, desc, 2, registry) == XD_OK;
}

static xd_status_t check_call(const xd_gemm_config_t *config, char uplo, const xd_task_t *task) {
    const xd_status_t status = xd_check_config("config", config);
    if (status != XD_OK)
        return status;
    if (config->reserved_word != XD_CONFIG_SYRK)
        return xd_fail(XD_ERROR_ARGUMENT, "config is a GEMM's, but must be a SYRK's or SYR2K's");
    if ((uplo | 0x20) != 'u' && (uplo | 0x20) != 'l')
        return xd_refuse_letter("uplo", uplo, "'U' or 'L'");
    return task ? xd_check_task(*task) : XD_OK;
}

static double cost_of(const xd_syrk_call_t *call) {
    const xd_problem_t problem = {&xd_syrk_kind, .syrk = {call->config->shape, call->tiling.terms}};
    return xd_syrk_kind.cost(&problem).nanoseconds;
}

/* Runs a call on this thread and with no tiles, if that suits it and it would get no other thread.
 * Returns whether it has. */
static bool runs_without_tiles(const xd_syrk_call_t *call) {
    const bool narrow = xd_is_narrow(call->config, call->tiling),
               shallow = xd_syrk_is_shallow(call);
    if ((!shallow && !xd_syrk_suits_bands(call)) || (!narrow && xd_threads_for(cost_of(call)) > 1))
        return false;
    return shallow ? xd_syrk_shallow(call, narrow)
                   : xd_syrk_in_bands(call, 0, call->config->shape.n);
}

/* A call that goes to the process's BLAS or to GEMV, or that is narrow (xd_is_narrow), is not
 * divided: task 0 does all of it. If xd_syrk_narrow is short of memory, xd_syrk_wide takes over. */
static void run(const xd_syrk_call_t *call, bool multiplies, const xd_task_t *task) {
    const xd_gemm_config_t *config = call->config;
    const xd_gemm_shape_t *s = &config->shape;
    const bool by_blas = multiplies && xd_syrk_uses_blas(config);
    const bool by_gemv = multiplies && !by_blas && xd_syrk_uses_gemv(s, call->tiling.terms);
    const bool whole = by_blas || by_gemv || (multiplies && xd_is_narrow(config, call->tiling));
    if (by_gemv && (!task || task->tid == 0)) {
        xd_syrk_by_gemv(call);
        return;
    }
    const bool may_skip_tiles = multiplies && !by_blas && !task && xd_syrk_may_skip_tiles(call);
    if (may_skip_tiles && runs_without_tiles(call))
        return;
    if (whole && !by_blas && (!task || task->tid == 0) && xd_syrk_narrow(call))
        return;
    xd_set_last_tier(may_skip_tiles && xd_syrk_suits_bands(call) ? xd_generic_tier.name
                                                                 : xd_gemm_tier(config));
    if (whole && task && task->tid > 0)
        return;
    if (by_blas)
        xd_syrk_by_blas(call);
    else if (task && !whole)
        xd_syrk_wide(call, task->tid, task->ntasks);
    else
        xd_run_tasks(xd_syrk_wide, call, multiplies ? cost_of(call) : 0,
                     whole ? 1 : xd_ceil_div(s->n, xd_max(1, call->tiling.bm)));
}

XD_INLINE xd_status_t syrk(const xd_gemm_config_t *config, uint8_t terms, char uplo, xd_scalars_t x,
                           const void *a, const void *b, void *c, const xd_task_t *task) {
    xd_status_t status = check_call(config, uplo, task);
    if (status != XD_OK)
        return status;
    const xd_gemm_shape_t *s = &config->shape;
    if (s->datatype == XD_DATATYPE_F32 || s->datatype == XD_DATATYPE_C32)
        x = (xd_scalars_t){xd_rounded(s->datatype, x.alpha), xd_rounded(s->datatype, x.beta),
                           xd_rounded(s->datatype, x.alpha_imaginary),
                           xd_rounded(s->datatype, x.beta_imaginary)};
    xd_syrk_call_t call = {config, xd_tiling(config), (uplo | 0x20) == 'u', x, {a, b}, c};
    call.tiling.terms = terms;
    if (!a || !b || !c) {
        xd_gemm_shape_t scaled = *s;
        scaled.alpha = xd_syrk_multiplies(&call);
        status = xd_shape_check_operands(&scaled, false, a, b, c);
    }
    if (status == XD_OK)
        run(&call, xd_syrk_multiplies(&call), task);
    return status;
}

xd_status_t xd_syrk_full(const xd_gemm_shape_t *s, int terms, char uplo, const void *alpha,
                         const void *a, const void *b, const void *beta, void *c) {
    const xd_gemm_shape_t shape =
        shape_of(s->datatype, s->transa, s->n, s->k, s->lda, s->ldb, s->ldc);
    const xd_call_options_t options = {.accuracy = XD_ACCURACY_FULL, .purpose = XD_FOR_TILES};
    xd_chain_t *chain = NULL;
    xd_status_t status = admit(&shape, terms, options, &chain);
    if (status != XD_OK)
        return status;
    xd_gemm_config_t config;
    config.shape = shape;
    const xd_syrk_call_t bare = {&config,
                                 {.terms = (uint8_t)terms},
                                 (uplo | 0x20) == 'u',
                                 xd_read_scalars(shape.datatype, alpha, beta),
                                 {a, b},
                                 c};
    if (xd_syrk_multiplies(&bare) && !xd_chain_is_eager(chain) && a && b && c &&
        (bare.upper || (uplo | 0x20) == 'l')) {
        if (xd_syrk_uses_gemv(&shape, terms)) {
            xd_syrk_by_gemv(&bare);
            return XD_OK;
        }
        if (xd_syrk_if_tiny(&bare))
            return XD_OK;
    }
    xd_syrk_config(&config, &shape, terms, &xd_default_registry, chain);
    xd_config_state(&config)->tiling.one_shot = true;
    /* A pinned tier must accept every tile before C is touched. */
    if (chain->tiers.pinned && xd_syrk_has_tiles(&config))
        status = xd_for_each_tile(&config, note_dispatch);
    return status ? status : syrk(&config, (uint8_t)terms, uplo, bare.scalars, a, b, c, NULL);
}

xd_status_t xd_syrk(const xd_gemm_config_t *config, char uplo, double alpha, double beta,
                    const void *a, void *c) {
    return syrk(config, 1, uplo, (xd_scalars_t){alpha, beta, 0, 0}, a, a, c, NULL);
}

xd_status_t xd_syr2k(const xd_gemm_config_t *config, char uplo, double alpha, double beta,
                     const void *a, const void *b, void *c) {
    return syrk(config, 2, uplo, (xd_scalars_t){alpha, beta, 0, 0}, a, b, c, NULL);
}

xd_status_t xd_syrk_task(const xd_gemm_config_t *config, char uplo, double alpha, double beta,
                         const void *a, void *c, int tid, int ntasks) {
    return syrk(config, 1, uplo, (xd_scalars_t){alpha, beta, 0, 0}, a, a, c,
                &(xd_task_t){tid, ntasks});
}

xd_status_t xd_syr2k_task(const xd_gemm_config_t *config, char uplo, double alpha, double beta,
                          const void *a, const void *b, void *c, int tid, int ntasks) {
    return syrk(config, 2, uplo, (xd_scalars_t){alpha, beta, 0, 0}, a, b, c,
                &(xd_task_t){tid, ntasks});
}

static xd_status_t syrk_complex(const xd_gemm_config_t *config, uint8_t terms, char uplo,
                                const double alpha[2], const double beta[2], const void *a,
                                const void *b, void *c, const xd_task_t *task) {
    if (!alpha || !beta)
        return xd_fail_null(alpha ? "beta" : "alpha");
    if (!config)
        return xd_fail_null("config");
    if (!xd_is_complex(config->shape.datatype) && (alpha[1] != 0 || beta[1] != 0))
        return xd_fail(XD_ERROR_ARGUMENT,
                       "alpha[1] is %g and beta[1] is %g, but the datatype is real", alpha[1],
                       beta[1]);
    return syrk(config, terms, uplo, (xd_scalars_t){alpha[0], beta[0], alpha[1], beta[1]}, a, b, c,
                task);
}

xd_status_t xd_syrk_complex(const xd_gemm_config_t *config, char uplo, const double alpha[2],
                            const double beta[2], const void *a, void *c) {
    return syrk_complex(config, 1, uplo, alpha, beta, a, a, c, NULL);
}

xd_status_t xd_syr2k_complex(const xd_gemm_config_t *config, char uplo, const double alpha[2],
                             const double beta[2], const void *a, const void *b, void *c) {
    return syrk_complex(config, 2, uplo, alpha, beta, a, b, c, NULL);
}

xd_status_t xd_syrk_complex_task(const xd_gemm_config_t *config, char uplo, const double alpha[2],
                                 const double beta[2], const void *a, void *c, int tid,
                                 int ntasks) {
    return syrk_complex(config, 1, uplo, alpha, beta, a, a, c, &(xd_task_t){tid, ntasks});
}

xd_status_t xd_syr2k_complex_task(const xd_gemm_config_t *config, char uplo, const double alpha[2],
                                  const double beta[2], const void *a, const void *b, void *c,
                                  int tid, int ntasks) {
    return syrk_complex(config, 2, uplo, alpha, beta, a, b, c, &(xd_task_t){tid, ntasks});
}
