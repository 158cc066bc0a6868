/* cuBLAS, on the device that xd uses and its default stream. */
#include "../harness/resident.h"
#include "peers.h"

#include <dlfcn.h>
#include <stdlib.h>

typedef int gemm_fn(void *handle, int transa, int transb, int m, int n, int k, const void *alpha,
                    const void *a, int lda, long long stride_a, const void *b, int ldb,
                    long long stride_b, const void *beta, void *c, int ldc, long long stride_c,
                    int count);
typedef int single_fn(void *handle, int transa, int transb, int m, int n, int k, const void *alpha,
                      const void *a, int lda, const void *b, int ldb, const void *beta, void *c,
                      int ldc);

static void *open_library(void) {
    const char *root = getenv("CUDA_PATH");
    void *library = NULL;
    for (int i = 0; i < 4 && !library; i++) {
        char path[4096];
        snprintf(path, sizeof path, "%s%slibcublas.so.%d",
                 i % 2 ? (root ? root : "/usr/local/cuda") : "", i % 2 ? "/lib64/" : "",
                 13 - i / 2);
        library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    }
    return library;
}

static void *create_handle(void *library) {
    void *driver = dlopen("libcuda.so.1", RTLD_NOW), *context = NULL, *handle = NULL;
    int device = 0;
    if (((int (*)(int *, int))function_in(driver, "cuDeviceGet"))(&device, xd_caps()->cuda.index) ||
        ((int (*)(void **, int))function_in(driver, "cuDevicePrimaryCtxRetain"))(&context,
                                                                                 device) ||
        ((int (*)(void *))function_in(driver, "cuCtxSetCurrent"))(context) ||
        ((int (*)(void **))function_in(library, "cublasCreate_v2"))(&handle))
        die("cuBLAS does not start");
    return handle;
}

static void run(const contestant_t *self, const work_t *w, long repeats) {
    const resident_t *r = self->state;
    const xd_gemm_shape_t *s = &w->shape;
    const void *alpha = &w->alpha, *beta = &w->beta;
    const int ta = s->transa == 'T', tb = s->transb == 'T';
    void *const *x = r->operands;
    int failed = 0;
    while (repeats-- > 0)
        failed |=
            w->count == 1
                ? ((single_fn *)self->function)(r->handle, ta, tb, s->m, s->n, s->k, alpha, x[0],
                                                s->lda, x[1], s->ldb, beta, x[2], s->ldc)
                : ((gemm_fn *)self->function)(r->handle, ta, tb, s->m, s->n, s->k, alpha, x[0],
                                              s->lda, r->strides[0], x[1], s->ldb, r->strides[1],
                                              beta, x[2], s->ldc, r->strides[2], w->count);
    if (failed || xd_device_wait(XD_PLACEMENT_CUDA) != XD_OK)
        die("cuBLAS failed on %s", w->label);
}

any_fn *cublas_function(const char *name, void **handle) {
    static void *library, *shared_handle;
    if (!library && !(xd_caps()->cuda.usable && (library = open_library()))) {
        puts("  cuBLAS is skipped: it needs a CUDA device and libcublas");
        return NULL;
    }
    *handle = shared_handle = shared_handle ? shared_handle : create_handle(library);
    any_fn *function = function_in(library, name);
    if (!function)
        printf("  %s is skipped: this cuBLAS lacks it\n", name);
    return function;
}

void add_cublas(lineup_t *lineup, const work_t *work) {
    char name[32];
    snprintf(name, sizeof name, "cublas%cgemm%s", element_size(work) == 8 ? 'D' : 'S',
             work->count == 1 ? "_v2" : "StridedBatched");
    contestant_t peer = {"cuBLAS", run, .state = NULL};
    if ((peer.function = cublas_function(name, &peer.state)))
        add_contestant(lineup, resident_contestant(peer, work, XD_PLACEMENT_CUDA));
}
