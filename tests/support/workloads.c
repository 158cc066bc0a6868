/* Every workload is about one identity, Y = T X. T is tridiagonal, and equals L L' for an L with
 * ones on its diagonal and just below, so that its factors and its inverse are whole numbers. */
#include "tests/support/workloads.h"

#include <libxs/libxs_gemm.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

void dgemm_(const char *transa, const char *transb, const int *m, const int *n, const int *k,
            const double *alpha, const double *a, const int *lda, const double *b, const int *ldb,
            const double *beta, double *c, const int *ldc);
void dgemm_64_(const char *transa, const char *transb, const int64_t *m, const int64_t *n,
               const int64_t *k, const double *alpha, const double *a, const int64_t *lda,
               const double *b, const int64_t *ldb, const double *beta, double *c,
               const int64_t *ldc);
void dsyrk_(const char *uplo, const char *trans, const int *n, const int *k, const double *alpha,
            const double *a, const int *lda, const double *beta, double *c, const int *ldc);

static const double one = 1, zero = 0;

typedef struct {
    int n, item, row, col;
} place_t;

typedef int element_fn(place_t at);

static int unwritten(place_t at) {
    (void)at;
    return -777;
}

static int t_at(place_t at) {
    return at.row == at.col ? 1 + (at.row > 0) : abs(at.row - at.col) == 1;
}

static int x_at(place_t at) {
    return (at.row + 2 * at.col + 3 * at.item) % 7 - 3;
}

static int t_times(element_fn *factor, place_t at) {
    int sum = 0;
    for (int p = at.row > 0 ? at.row - 1 : 0; p <= at.row + 1 && p < at.n; p++)
        sum += t_at((place_t){at.n, 0, at.row, p}) * factor((place_t){at.n, at.item, p, at.col});
    return sum;
}

static int y_at(place_t at) {
    return t_times(x_at, at);
}

static int transposed_y_at(place_t at) {
    return y_at((place_t){at.n, at.item, at.col, at.row});
}

static int lower_square_at(place_t at) {
    return at.row >= at.col ? t_times(t_at, at) : unwritten(at);
}

static int inverse_at(place_t at) {
    return ((at.row + at.col) % 2 ? -1 : 1) * (at.n - (at.row > at.col ? at.row : at.col));
}

/* `t`, `x` and `out` each hold `count` matrices. `lists` has room for each item's pivots and info,
 * or for its xd_gemm_item_t. */
typedef struct {
    workload_size_t size;
    int64_t block;
    double *t, *x, *out;
    void *lists;
} operands_t;

static xd_gemm_desc_t product_desc(const operands_t *o, char transa) {
    const int n = o->size.n;
    return (xd_gemm_desc_t){sizeof(xd_gemm_desc_t),
                            .shape = {XD_DATATYPE_F64, transa, 'N', n, n, n, n, n, n, 1, 0}};
}

static bool apply_bound(const operands_t *o, bool left) {
    const xd_gemm_desc_t desc = product_desc(o, left ? 'N' : 'T');
    const xd_gemm_config_t *config = xd_gemm_dispatch_desc(&desc, o->size.registry);
    if (!config)
        return false;
    xd_gemm_packed_t *bound = left ? xd_gemm_bind_a(config, o->t) : xd_gemm_bind_b(config, o->t);
    const bool done = bound && xd_gemm_strided_packed(bound, o->x, o->block, o->out, o->block,
                                                      o->size.count) == XD_OK;
    xd_gemm_release_packed(bound);
    return done;
}

static bool apply_bound_a(const operands_t *o) {
    return apply_bound(o, true);
}

static bool apply_bound_b(const operands_t *o) {
    return apply_bound(o, false);
}

static const xd_gemm_item_t *list_items(const operands_t *o) {
    xd_gemm_item_t *items = o->lists;
    for (int i = 0, n = o->size.n; i < o->size.count; i++)
        items[i] = (xd_gemm_item_t){n, n, n, 0, i * o->block, i * o->block};
    return items;
}

static bool run_stack(const operands_t *o) {
    const xd_gemm_desc_t desc = product_desc(o, 'N');
    return xd_gemm_stack(o->t, o->x, o->out, list_items(o), o->size.count, &desc,
                         o->size.registry) == XD_OK;
}

static bool run_and_release(xd_gemm_plan_t *plan, const operands_t *o) {
    const bool done = plan && xd_gemm_plan_run(plan, o->t, o->x, o->out) == XD_OK;
    xd_gemm_plan_release(plan);
    return done;
}

static bool run_planned_stack(const operands_t *o) {
    const xd_gemm_desc_t desc = product_desc(o, 'N');
    return run_and_release(
        xd_gemm_plan_stack(list_items(o), o->size.count, &desc, o->size.registry), o);
}

static const int *list_indices(const operands_t *o) {
    int *index = o->lists;
    for (int i = 0; i < o->size.count; i++)
        index[i] = (int)(i * o->block);
    return index;
}

static bool run_planned_batch(const operands_t *o) {
    const xd_gemm_desc_t desc = product_desc(o, 'N');
    const xd_gemm_config_t *config = xd_gemm_dispatch_desc(&desc, o->size.registry);
    const int *index = list_indices(o);
    return config &&
           run_and_release(
               xd_gemm_plan_index(index, index, index, sizeof *index, 0, o->size.count, config), o);
}

static const xd_solve_config_t *dispatch_solve(const operands_t *o, xd_solve_op_t op) {
    const int n = o->size.n;
    const xd_solve_desc_t desc = {sizeof desc, op, XD_DATATYPE_F64, n, n, n, .ldb = n};
    return xd_solve_dispatch(&desc, o->size.registry);
}

static bool solve_batch(const operands_t *o, xd_solve_op_t op, double *a) {
    const xd_solve_config_t *config = dispatch_solve(o, op);
    int *info = o->lists, *ipiv = info + o->size.count;
    return config && xd_solve_strided(a, o->block, ipiv, a == o->out ? NULL : o->out, o->block,
                                      info, o->size.count, config) == XD_OK;
}

static bool solve_by_lu(const operands_t *o) {
    return solve_batch(o, XD_SOLVE_GESV, o->t);
}

static bool solve_by_cholesky(const operands_t *o) {
    return solve_batch(o, XD_SOLVE_POSV, o->t);
}

static bool invert(const operands_t *o) {
    return solve_batch(o, XD_SOLVE_INVERSE, o->out);
}

static bool solve_singly(const operands_t *o) {
    const xd_solve_config_t *config = dispatch_solve(o, XD_SOLVE_GESV);
    int *info = o->lists;
    bool done = config != NULL;
    for (int64_t at = 0; done && at < o->size.count * o->block; at += o->block)
        done = xd_solve_call(config, o->t + at, info + 1, o->out + at, info) == XD_OK;
    return done;
}

static bool call_dgemm(const operands_t *o) {
    const int n = o->size.n;
    for (int64_t at = 0; at < o->size.count * o->block; at += o->block)
        dgemm_("N", "N", &n, &n, &n, &one, o->t, &n, o->x + at, &n, &zero, o->out + at, &n);
    return true;
}

static bool call_dgemm_64(const operands_t *o) {
    const int64_t n = o->size.n;
    for (int64_t at = 0; at < o->size.count * o->block; at += o->block)
        dgemm_64_("T", "N", &n, &n, &n, &one, o->t, &n, o->x + at, &n, &zero, o->out + at, &n);
    return true;
}

static bool call_dsyrk(const operands_t *o) {
    const int n = o->size.n;
    for (int64_t at = 0; at < o->size.count * o->block; at += o->block)
        dsyrk_("L", "N", &n, &n, &one, o->t, &n, &zero, o->out + at, &n);
    return true;
}

static bool call_libxs(const operands_t *o) {
    const int n = o->size.n, *index = list_indices(o);
    const libxs_gemm_config_t *config = libxs_gemm_dispatch(LIBXS_DATATYPE_F64, 'N', 'T', n, n, n,
                                                            n, n, n, &one, &zero, o->size.registry);
    if (config)
        libxs_gemm_index(o->x, index, o->t, index, o->out, index, sizeof *index, 0, o->size.count,
                         config);
    return config != NULL;
}

static int transposed_x_at(place_t at) {
    return x_at((place_t){at.n, at.item, at.col, at.row});
}

/* X T, which is (T X')' since T is symmetric. */
static int x_times_t_at(place_t at) {
    return t_times(transposed_x_at, (place_t){at.n, at.item, at.col, at.row});
}

static const struct {
    const char *name;
    bool (*run)(const operands_t *o); /* returns false if xd has refused */
    element_fn *before, *after;       /* what `out` holds */
} workloads[WORKLOADS] = {
    {"a bound A", apply_bound_a, unwritten, y_at},
    {"a bound B", apply_bound_b, unwritten, transposed_y_at},
    {"a stack", run_stack, unwritten, y_at},
    {"a planned stack", run_planned_stack, unwritten, y_at},
    {"a planned batch", run_planned_batch, unwritten, y_at},
    {"a batch of GESV", solve_by_lu, y_at, x_at},
    {"a batch of POSV", solve_by_cholesky, y_at, x_at},
    {"a batch of inverses", invert, t_at, inverse_at},
    {"single calls of GESV", solve_singly, y_at, x_at},
    {"dgemm_", call_dgemm, unwritten, y_at},
    {"dgemm_64_", call_dgemm_64, unwritten, y_at},
    {"dsyrk_", call_dsyrk, unwritten, lower_square_at},
    {"libxs_gemm_index", call_libxs, unwritten, x_times_t_at},
};

const char *workload_name(int which) {
    return workloads[which].name;
}

static place_t place_of(workload_size_t size, int index) {
    const int n = size.n;
    return (place_t){n, index / n / n, index % n, index / n % n};
}

static void fill(double *matrices, workload_size_t size, element_fn *element) {
    for (int i = 0; i < size.count * size.n * size.n; i++)
        matrices[i] = element(place_of(size, i));
}

static bool holds(const double *matrices, workload_size_t size, element_fn *element) {
    for (int i = 0; i < size.count * size.n * size.n; i++)
        if (matrices[i] != element(place_of(size, i)))
            return false;
    return true;
}

workload_outcome_t run_workload(int which, workload_size_t size) {
    enum { ARRAYS = 4 };
    const int64_t block = (int64_t)size.n * size.n;
    const size_t page = (size_t)sysconf(_SC_PAGESIZE),
                 bytes = (size_t)(size.count * block) * sizeof(double),
                 room = (bytes + (size_t)size.count * sizeof(xd_gemm_item_t)) / page * page + page,
                 span = room + page;
    char *memory = mmap(NULL, ARRAYS * span, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    void *arrays[ARRAYS];
    for (size_t i = 0; i < ARRAYS; i++) {
        if (memory == MAP_FAILED || mprotect(memory + i * span, room, PROT_READ | PROT_WRITE) != 0)
            abort();
        arrays[i] = memory + i * span + room - bytes;
    }
    const operands_t o = {size, block, arrays[1], arrays[2], arrays[3], memory};
    fill(o.t, size, t_at);
    fill(o.x, size, x_at);
    fill(o.out, size, workloads[which].before);
    const bool done = workloads[which].run(&o);
    const bool sound = done ? holds(o.out, size, workloads[which].after)
                            : holds(o.out, size, workloads[which].before) && holds(o.t, size, t_at);
    munmap(memory, ARRAYS * span);
    return !sound ? WORKLOAD_WRONG : done ? WORKLOAD_RIGHT : WORKLOAD_REFUSED;
}
