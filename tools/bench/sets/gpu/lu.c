/* Batched LU on the CUDA device, against cuBLAS's. The matrices are restored before each run,
 * outside its time; that copy moves as many bytes as an LU does, and so is the roof. */
#include "../gpu.h"

#include "../../peers/peers.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { ROUNDS = 7, MOST_N = 32 };

typedef int getrf_fn(void *handle, int n, void *pointers, int lda, int *ipiv, int *info, int count);

typedef struct {
    xd_solve_desc_t desc;
    int count;
    size_t item_bytes;
    char *host;                 /* the given matrices */
    char *given, *a, *pointers; /* on the device, as are the next two */
    int *ipiv, *info;
    const xd_solve_config_t *config;
    any_fn *getrf;
    void *handle;
} lu_work_t;

typedef void run_fn(const lu_work_t *w);

static void *on_device(const void *host, size_t bytes) {
    void *device = xd_device_alloc(XD_PLACEMENT_CUDA, bytes);
    require(device && (!host || xd_device_write(device, host, bytes) == XD_OK));
    return device;
}

static void set_up(lu_work_t *w) {
    const size_t count = (size_t)w->count, n = (size_t)w->desc.n, bytes = count * w->item_bytes;
    w->host = allocate(bytes);
    fill_randomly(w->desc.datatype, w->host, count * n * n);
    w->given = on_device(w->host, bytes);
    w->a = on_device(NULL, bytes);
    w->ipiv = on_device(NULL, count * n * sizeof(int));
    w->info = on_device(NULL, count * sizeof(int));
    uintptr_t *pointers = allocate(count * sizeof *pointers);
    for (size_t i = 0; i < count; i++)
        pointers[i] = (uintptr_t)w->a + i * w->item_bytes;
    w->pointers = on_device(pointers, count * sizeof *pointers);
    free(pointers);
}

static void restore(const lu_work_t *w) {
    require(xd_device_copy(w->a, w->given, (size_t)w->count * w->item_bytes) == XD_OK);
}

static void run_own(const lu_work_t *w) {
    require(xd_solve_strided(w->a, (int64_t)w->desc.n * w->desc.n, w->ipiv, NULL, 0, w->info,
                             w->count, w->config) == XD_OK);
}

static void run_cublas(const lu_work_t *w) {
    if (!w->getrf || ((getrf_fn *)w->getrf)(w->handle, w->desc.n, w->pointers, w->desc.n, w->ipiv,
                                            w->info, w->count))
        die("cuBLAS's LU failed");
}

static double time_once(run_fn *run, const lu_work_t *w) {
    restore(w);
    require(xd_device_wait(XD_PLACEMENT_CUDA) == XD_OK);
    const double start = seconds();
    run(w);
    require(xd_device_wait(XD_PLACEMENT_CUDA) == XD_OK);
    return seconds() - start;
}

/* Whether the item's factors and pivots on the device give its matrix back. */
static bool is_factored(const lu_work_t *w, int item) {
    const int n = w->desc.n;
    const xd_data_t type = w->desc.datatype;
    void *factors = allocate(w->item_bytes);
    int ipiv[MOST_N], order[MOST_N];
    require(xd_device_read(factors, w->a + (size_t)item * w->item_bytes, w->item_bytes) == XD_OK &&
            xd_device_read(ipiv, w->ipiv + (int64_t)item * n, (size_t)n * sizeof *ipiv) == XD_OK);
    bool right = true;
    for (int i = 0; i < MOST_N; i++)
        order[i] = i;
    for (int i = 0; i < n && (right = ipiv[i] > i && ipiv[i] <= n); i++) {
        const int row = order[ipiv[i] - 1];
        order[ipiv[i] - 1] = order[i];
        order[i] = row;
    }
    for (int at = 0; right && at < n * n; at++) {
        const int i = at % n, j = at / n;
        long double error =
            creall(number_at(type, w->host, ((int64_t)item * n + j) * n + order[i]));
        long double scale = 0;
        for (int p = 0; p <= i && p <= j; p++) {
            const long double term = (p == i ? 1 : creall(number_at(type, factors, i + p * n))) *
                                     creall(number_at(type, factors, p + j * n));
            error -= term;
            scale += fabsl(term);
        }
        right = fabsl(error) <= 4 * n * type_of(type)->roundoff * scale;
    }
    free(factors);
    return right;
}

static bool works(run_fn *run, const lu_work_t *w) {
    time_once(run, w);
    return is_factored(w, 0) && is_factored(w, w->count - 1);
}

static void measure_lu(const lu_work_t *w) {
    const double n = w->desc.n;
    row_t row = {.flops = 2 * n * n * n / 3 * w->count, .count = 1, .names = {"xd", "cuBLAS"}};
    snprintf(row.label, sizeof row.label, "getrf %s n=%d x%d", type_of(w->desc.datatype)->name,
             w->desc.n, w->count);
    snprintf(row.tier, sizeof row.tier, "%s", xd_solve_tier(w->config));
    if (!works(run_own, w))
        die("xd's result is wrong on %s", row.label);
    if (w->getrf && works(run_cublas, w))
        row.count = 2;
    else if (w->getrf)
        fprintf(stderr, "  cuBLAS is left out of %s: its result is wrong\n", row.label);
    double times[3][ROUNDS];
    for (int round = 0; round < ROUNDS; round++) {
        times[0][round] = time_once(run_own, w);
        times[1][round] = row.count == 2 ? time_once(run_cublas, w) : 0;
        times[2][round] = time_once(restore, w);
    }
    row.seconds[0] = median(times[0], ROUNDS);
    row.seconds[1] = median(times[1], ROUNDS);
    row.roof = median(times[2], ROUNDS);
    report_row(&row);
}

void race_resident_lu(const set_t *set, xd_gemm_shape_t shape) {
    const int n = shape.n;
    lu_work_t w = {
        {sizeof w.desc, XD_SOLVE_GETRF, shape.datatype, n, .lda = n, .placement = set->gpu},
        .item_bytes = (size_t)n * (size_t)n * (size_t)type_of(shape.datatype)->size};
    if (n < 1 || n > MOST_N) {
        printf("  n = %d is skipped: a solve on a device takes from 1 to %d\n", n, MOST_N);
        return;
    }
    require((w.config = xd_solve_dispatch(&w.desc, NULL)));
    w.count = (int)(gpu_pool_bytes / 2 / w.item_bytes) + 1;
    w.getrf = cublas_function(shape.datatype == XD_DATATYPE_F64 ? "cublasDgetrfBatched"
                                                                : "cublasSgetrfBatched",
                              &w.handle);
    set_up(&w);
    measure_lu(&w);
    void *const buffers[] = {w.given, w.a, w.pointers, w.ipiv, w.info};
    for (int i = 0; i < COUNT(buffers); i++)
        require(xd_device_free(buffers[i]) == XD_OK);
    free(w.host);
}
