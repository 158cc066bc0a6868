/* LIBXSMM 2 and LIBXS 1. The types and constants here mirror their binary interfaces, so that
 * xd-bench builds without their headers. */
#include "peers.h"

#include <stdlib.h>
#include <string.h>

enum {
    TRANS_A = 1,
    TRANS_B = 2,
    BETA_0 = 4,
    VNNI_A = 256,
    PREFETCH_A_AND_B = 3,
    REDUCE_BY_OFFSET = 2
};
enum { LIBXS_F64 = 0x80, LIBXS_F32 = 0x41, LIBXS_WARM_UP = 300, LARGEST_JIT = 512 };

typedef struct {
    int m, n, k, lda, ldb, ldc, types[4];
} xsmm_shape_t;

typedef struct {
    void *op[4], *a[6], *b[6], *c[6];
} xsmm_arguments_t;

typedef struct {
    int kind, stride_a, stride_b;
    unsigned char unroll;
} xsmm_reduction_t;

typedef struct {
    unsigned kind, flops;
    size_t bytes;
    unsigned is_reference;
} xsmm_info_t;

typedef int info_fn(any_fn *, xsmm_info_t *);
typedef void kernel_fn(const xsmm_arguments_t *);
typedef any_fn *dispatch_fn(xsmm_shape_t, unsigned, unsigned);
typedef any_fn *dispatch_reduction_fn(xsmm_shape_t, unsigned, unsigned, xsmm_reduction_t);

typedef struct {
    any_fn *mkl_jit[4], *xsmm, *dgemm, *sgemm;
} xs_backend_t;

typedef void *xs_dispatch_fn(const xd_gemm_shape_t *, const xd_gemm_shape_t *, const xs_backend_t *,
                             void *);
typedef void xs_index_fn(const void *, const int *, const void *, const int *, void *, const int *,
                         int, int, int, const void *);

static xsmm_shape_t xsmm_shape(const xd_gemm_shape_t *s) {
    static const int numbers[] = {[XD_DATATYPE_F32] = 1,
                                  [XD_DATATYPE_BF16] = 2,
                                  [XD_DATATYPE_F16] = 3,
                                  [XD_DATATYPE_I32] = 8,
                                  [XD_DATATYPE_I8] = 12};
    const int type = numbers[s->datatype], accumulator = numbers[type_of(s->datatype)->accumulator];
    return (xsmm_shape_t){
        s->m, s->n, s->k, s->lda, s->ldb, s->ldc, {type, type, accumulator, accumulator}};
}

static unsigned xsmm_flags(const xd_gemm_shape_t *s) {
    return (s->transa == 'N' ? 0U : TRANS_A) | (s->transb == 'N' ? 0U : TRANS_B) |
           (s->beta == 0 ? BETA_0 : 0U);
}

static void run_kernel(const contestant_t *self, const work_t *w, long repeats) {
    kernel_fn *kernel = (kernel_fn *)self->function;
    xsmm_arguments_t x = {.a = {w->a}, .b = {w->b}, .c = {w->c}};
    const int64_t size = element_size(w);
    const int *a = w->offset[0], *b = w->offset[1], *c = w->offset[2], count = w->count;
    if (count == 1)
        while (repeats-- > 0)
            kernel(&x);
    while (repeats-- > 0)
        for (int i = 0; i < count; i++) {
            x.a[0] = w->a + a[i] * size;
            x.b[0] = w->b + b[i] * size;
            x.c[0] = w->c + c[i] * size;
            kernel(&x);
        }
}

static void run_prefetching(const contestant_t *self, const work_t *w, long repeats) {
    enum { NEXT = 5 };
    xsmm_arguments_t x = {.op = {NULL}};
    const int64_t size = element_size(w);
    const int *a = w->offset[0], *b = w->offset[1], *c = w->offset[2], count = w->count;
    while (repeats-- > 0)
        for (int i = 0; i < count; i++) {
            const int next = i + (i + 1 < count);
            x.a[0] = w->a + a[i] * size;
            x.b[0] = w->b + b[i] * size;
            x.c[0] = w->c + c[i] * size;
            x.a[3] = x.a[NEXT] = w->a + a[next] * size;
            x.b[3] = x.b[NEXT] = w->b + b[next] * size;
            ((kernel_fn *)self->function)(&x);
        }
}

/* Makes one batch-reduce call for each run of items that share a C. `state` holds the byte offsets
 * of every A, and then of every B. */
static void run_reduction(const contestant_t *self, const work_t *w, long repeats) {
    int64_t *offsets = self->state;
    unsigned long long length;
    xsmm_arguments_t x = {.op = {[2] = &length}, .a = {w->a}, .b = {w->b}};
    const int *c = w->offset[2];
    while (repeats-- > 0)
        for (int i = 0, end = 0; i < w->count; i = end) {
            while (end < w->count && c[end] == c[i])
                end++;
            length = (unsigned long long)(end - i);
            x.a[1] = offsets + i;
            x.b[1] = offsets + w->count + i;
            x.c[0] = w->c + c[i] * element_size(w);
            ((kernel_fn *)self->function)(&x);
        }
}

static void add_reduction(lineup_t *lineup, const work_t *w) {
    any_fn *kernel = ((dispatch_reduction_fn *)peer_function(LIBXSMM, "libxsmm_dispatch_brgemm"))(
        xsmm_shape(&w->shape), xsmm_flags(&w->shape), 0,
        (xsmm_reduction_t){.kind = REDUCE_BY_OFFSET});
    if (!kernel)
        return;
    int64_t *offsets = allocate(2 * (size_t)w->count * sizeof *offsets);
    for (int i = 0; i < 2 * w->count; i++)
        offsets[i] = w->offset[i / w->count][i % w->count] * element_size(w);
    add_contestant(lineup,
                   (contestant_t){"LIBXSMM reduce", run_reduction, free, kernel, .state = offsets});
}

/* Returns the kernel if LIBXSMM generated it, and NULL if it only wraps the reference loops. */
static any_fn *generated(any_fn *kernel) {
    xsmm_info_t info = {.is_reference = 1};
    if (kernel)
        ((info_fn *)peer_function(LIBXSMM, "libxsmm_get_kernel_info"))(kernel, &info);
    return info.is_reference ? NULL : kernel;
}

static void run_vnni(const contestant_t *self, const work_t *w, long repeats) {
    xsmm_arguments_t x = {.a = {self->state}, .b = {w->b}, .c = {w->c}};
    while (repeats-- > 0)
        ((kernel_fn *)self->function)(&x);
}

/* LIBXSMM's fastest kernels for narrow types need A in the VNNI layout, which puts consecutive
 * values of k together in groups of four bytes. A is repacked here, outside the timing. */
static void add_vnni(lineup_t *lineup, const work_t *w, dispatch_fn *dispatch) {
    const xd_gemm_shape_t *s = &w->shape;
    const int64_t size = element_size(w), group = 4 / size;
    any_fn *kernel = s->transa == 'N' && s->k % group == 0
                         ? generated(dispatch(xsmm_shape(s), xsmm_flags(s) | VNNI_A, 0))
                         : NULL;
    if (!kernel)
        return;
    char *a = allocate(w->elements[0] * (size_t)size);
    for (int64_t p = 0; p < s->k; p++)
        for (int64_t i = 0; i < s->m; i++)
            memcpy(a + ((p / group * s->lda + i) * group + p % group) * size,
                   w->a + (i + p * s->lda) * size, (size_t)size);
    add_contestant(lineup, (contestant_t){"LIBXSMM grouped", run_vnni, free, kernel, .state = a});
}

void add_libxsmm(lineup_t *lineup, const work_t *work) {
    const xd_gemm_shape_t *s = &work->shape;
    dispatch_fn *dispatch = (dispatch_fn *)peer_function(LIBXSMM, "libxsmm_dispatch_gemm");
    if (!dispatch || s->alpha != 1 || (s->beta != 0 && s->beta != 1) || s->m > LARGEST_JIT ||
        s->n > LARGEST_JIT || s->k > LARGEST_JIT)
        return;
    any_fn *kernel = generated(dispatch(xsmm_shape(s), xsmm_flags(s), 0));
    add_peer(lineup, (contestant_t){"LIBXSMM", run_kernel, .function = kernel});
    if (element_size(work) < 4)
        add_vnni(lineup, work, dispatch);
    if (work->count > 1 && (kernel = dispatch(xsmm_shape(s), xsmm_flags(s), PREFETCH_A_AND_B)))
        add_contestant(lineup,
                       (contestant_t){"LIBXSMM prefetch", run_prefetching, .function = kernel});
    if (!work->strided)
        add_reduction(lineup, work);
}

/* LIBXS lays a shape out as xd does, with other numbers for the types. */
static xd_gemm_shape_t xs_shape(xd_gemm_shape_t shape) {
    // NOLINTNEXTLINE(clang-analyzer-optin.core.EnumCastOutOfRange)
    shape.datatype = (xd_data_t)(shape.datatype == XD_DATATYPE_F64 ? LIBXS_F64 : LIBXS_F32);
    return shape;
}

static xs_backend_t xs_backend(void) {
    return (xs_backend_t){.xsmm = peer_function(LIBXSMM, "libxsmm_dispatch_gemm"),
                          .dgemm = peer_function(OPENBLAS, "dgemm_"),
                          .sgemm = peer_function(OPENBLAS, "sgemm_")};
}

/* LIBXS's single call is an inline function, with no symbol to load. A single product is therefore
 * repeated as one index batch whose index stride is 0. */
static void run_xs(const contestant_t *self, const work_t *w, long repeats) {
    xs_index_fn *index = (xs_index_fn *)self->function;
    const int none = 0;
    if (w->count == 1)
        index(w->a, &none, w->b, &none, w->c, &none, 0, 0, (int)repeats, self->state);
    while (w->count > 1 && repeats-- > 0)
        index(w->a, w->offset[0], w->b, w->offset[1], w->c, w->offset[2], sizeof(int), 0, w->count,
              self->state);
}

void add_libxs(lineup_t *lineup, const work_t *work) {
    xs_dispatch_fn *dispatch = (xs_dispatch_fn *)peer_function(LIBXS, "libxs_gemm_dispatch_rt");
    const xd_gemm_shape_t shape = xs_shape(work->shape);
    const xs_backend_t backend = xs_backend();
    void *config = NULL;
    for (int i = 0; dispatch && i < LIBXS_WARM_UP; i++)
        config = dispatch(&shape, NULL, &backend, NULL);
    if (config)
        add_contestant(lineup,
                       (contestant_t){"LIBXS", run_xs, NULL,
                                      peer_function(LIBXS, "libxs_gemm_index"), .state = config});
}

static void run_xsmm_dispatch(const contestant_t *self, const work_t *w, long repeats) {
    while (repeats-- > 0)
        for (const xd_gemm_item_t *s = w->items; s < w->items + w->count; s++)
            ((dispatch_fn *)self->function)((xsmm_shape_t){s->m, s->n, s->k, s->m, s->k, s->m, {0}},
                                            0, 0);
}

static void run_xs_dispatch(const contestant_t *self, const work_t *w, long repeats) {
    const xs_backend_t backend = xs_backend();
    xd_gemm_shape_t shape = xs_shape(w->shape);
    while (repeats-- > 0)
        for (const xd_gemm_item_t *s = w->items; s < w->items + w->count; s++) {
            shape.m = shape.lda = shape.ldc = s->m;
            shape.k = shape.ldb = s->k;
            shape.n = s->n;
            ((xs_dispatch_fn *)self->function)(&shape, NULL, &backend, NULL);
        }
}

void add_dispatchers(lineup_t *lineup, const work_t *work) {
    const contestant_t all[] = {
        {"LIBXSMM", run_xsmm_dispatch, NULL, peer_function(LIBXSMM, "libxsmm_dispatch_gemm"),
         .unchecked = true},
        {"LIBXS", run_xs_dispatch, NULL, peer_function(LIBXS, "libxs_gemm_dispatch_rt"),
         .unchecked = true}};
    for (int i = 0; i < COUNT(all); i++)
        if (all[i].function) {
            all[i].run(&all[i], work, LIBXS_WARM_UP);
            add_contestant(lineup, all[i]);
        }
}
