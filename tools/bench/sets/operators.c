/* Bound operands against LIBXSMM's kernels for a fixed sparse matrix, and against dense peers. The
 * operators have the patterns of those in high-order solvers, and random values. */
#include "operators.h"

#include "../../command/matrix_market.h"
#include "../harness/bound.h"
#include "../harness/roof.h"
#include "../peers/peers.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { BLOCK_COLUMNS = 40, STREAMED_BYTES = 100 << 20, FRESH_OPERATORS = 24 };

const char *matrix_files[MAX_MATRIX_FILES + 1];

static operator_t zeros(int rows, int cols) {
    return (operator_t){rows, cols, allocate((size_t)rows * (size_t)cols * sizeof(double))};
}

/* Each element is nonzero with a chance of so many percent. */
static operator_t random_operator(int rows, int cols, int percent) {
    const operator_t s = zeros(rows, cols);
    for (int i = 0; i < rows * cols; i++)
        s.values[i] = random_below(100) < percent ? random_real() : 0;
    return s;
}

static operator_t dense(int rows, int cols) {
    return random_operator(rows, cols, 100);
}

static operator_t copy_of(operator_t x) {
    const operator_t s = zeros(x.rows, x.cols);
    memcpy(s.values, x.values, (size_t)x.rows * (size_t)x.cols * sizeof(double));
    return s;
}

/* On points that lie symmetrically, an operator along a line is the same when turned round. */
static operator_t mirrored(int rows, int cols) {
    const operator_t s = dense(rows, cols);
    for (int i = 0; i < rows * cols / 2; i++)
        s.values[rows * cols - 1 - i] = s.values[i];
    return s;
}

/* The next two free their arguments. */

/* The Kronecker product of an identity, x and another identity: x acts along one direction of a
 * tensor. */
static operator_t along(int before, operator_t x, int after) {
    const operator_t s = zeros(before * x.rows * after, before * x.cols * after);
    for (int row = 0; row < s.rows; row++)
        for (int j = 0; j < x.cols; j++) {
            const int outer = row / after / x.rows, i = row / after % x.rows;
            s.values[row * s.cols + (outer * x.cols + j) * after + row % after] =
                x.values[i * x.cols + j];
        }
    free(x.values);
    return s;
}

/* Puts y beside x, or below it. */
static operator_t join(operator_t x, operator_t y, bool beside) {
    const operator_t s =
        zeros(beside ? x.rows : x.rows + y.rows, beside ? x.cols + y.cols : x.cols);
    for (int64_t i = 0; i < x.rows; i++)
        memcpy(s.values + i * s.cols, x.values + i * x.cols, (size_t)x.cols * sizeof(double));
    for (int64_t i = 0; i < y.rows; i++)
        memcpy(s.values + (s.rows - y.rows + i) * s.cols + s.cols - y.cols, y.values + i * y.cols,
               (size_t)y.cols * sizeof(double));
    free(x.values);
    free(y.values);
    return s;
}

/* With n points along each edge: the divergence, or else the interpolation to the faces. */
static operator_t hexahedron(int n, bool divergence) {
    const operator_t x = mirrored(divergence ? n : 2, n);
    const operator_t s =
        join(join(along(n * n, copy_of(x), 1), along(n, copy_of(x), n), divergence),
             along(1, copy_of(x), n * n), divergence);
    free(x.values);
    return s;
}

static operator_t prism(int n, bool divergence) {
    const int triangle = n * (n + 1) / 2;
    if (!divergence)
        return join(along(1, dense(2, n), triangle), along(n, dense(3 * n, triangle), 1), false);
    return join(
        join(along(n, dense(triangle, triangle), 1), along(n, dense(triangle, triangle), 1), true),
        along(1, dense(n, n), triangle), true);
}

static operator_t tetrahedron(int n, bool divergence) {
    const int points = n * (n + 1) * (n + 2) / 6;
    return divergence ? random_operator(points, 3 * points, 90) : dense(2 * n * (n + 1), points);
}

typedef unsigned long long tick_fn(void);
typedef void *create_fn(int, int, int, int, int, int, int, const void *, const void *, const void *,
                        int, tick_fn *);
typedef void execute_fn(const void *, const void *, void *);

static void run_fsspmdm(const contestant_t *self, const work_t *w, long repeats) {
    const int64_t size = element_size(w);
    while (repeats-- > 0)
        for (const xd_gemm_item_t *item = w->items; item < w->items + w->count; item++)
            ((execute_fn *)self->function)(self->state, w->a + item->a * size,
                                           w->c + item->c * size);
}

/* LIBXSMM times its own kinds of kernel, and keeps the best. */
static void add_fsspmdm(lineup_t *lineup, const work_t *w, bool streams) {
    create_fn *create = (create_fn *)peer_function(LIBXSMM, "libxsmm_fsspmdm_create");
    const xd_gemm_shape_t *s = &w->shape;
    void *handle = create ? create(s->datatype == XD_DATATYPE_F32, s->n, s->m, s->k, s->ldb, s->lda,
                                   s->ldc, &w->alpha, &w->beta, w->b, streams,
                                   (tick_fn *)peer_function(LIBXSMM, "libxsmm_timer_tick"))
                          : NULL;
    if (handle)
        add_contestant(
            lineup,
            (contestant_t){streams ? "LIBXSMM streaming" : "LIBXSMM", run_fsspmdm,
                           (void (*)(void *))peer_function(LIBXSMM, "libxsmm_fsspmdm_destroy"),
                           peer_function(LIBXSMM, "libxsmm_fsspmdm_execute"), .state = handle});
}

void describe_operator(work_t *work, const char *name, const operator_t *s, application_t how) {
    const int64_t nonzeros = count_nonzeros(s);
    work->flops = 2.0 * (double)nonzeros * how.columns * work->count;
    snprintf(work->label, sizeof work->label, "%.18s %dx%d, %.0f%%", name, s->rows, s->cols,
             100.0 * (double)nonzeros / s->rows / s->cols);
}

/* Frees the operator. */
static void race_operator(const char *name, operator_t s, application_t how, size_t bytes) {
    work_t work = operator_work(&s, how, bytes);
    describe_operator(&work, name, &s, how);
    lineup_t lineup = {{own_bound_contestant(&s, how)}, 1, .roof = fma_roof()};
    if (how.columns == BLOCK_COLUMNS) {
        add_fsspmdm(&lineup, &work, false);
        if (bytes)
            add_fsspmdm(&lineup, &work, true);
    } else {
        add_blas(&lineup, &work);
        add_mkl_jit(&lineup, &work);
        add_libxsmm(&lineup, &work);
        add_libxs(&lineup, &work);
    }
    free(s.values);
    race(&lineup, &work, bound_tier(&lineup.contestants[0], &work));
}

static const application_t on_blocks = {XD_DATATYPE_F64, BLOCK_COLUMNS, .beta = 0};

/* The median seconds of a binding. */
static double time_binding(const operator_t *s) {
    const xd_gemm_desc_t desc = desc_of(application_shape(s, on_blocks));
    const xd_gemm_config_t *config = xd_gemm_dispatch_desc(&desc, NULL);
    double times[9];
    for (int i = 0; i < COUNT(times); i++) {
        const double start = seconds();
        xd_gemm_packed_t *packed = xd_gemm_bind_b(config, s->values);
        times[i] = seconds() - start;
        require(packed);
        xd_gemm_release_packed(packed);
    }
    return median(times, COUNT(times));
}

bool solver_operator(int i, char name[NAME_SIZE], operator_t *s) {
    static const struct {
        const char *name;
        operator_t (*make)(int n, bool divergence);
    } elements[] = {{"hex", hexahedron}, {"prism", prism}, {"tet", tetrahedron}};
    const char *file = matrix_files[i];
    if (*matrix_files ? !file : i == 6 * COUNT(elements))
        return false;
    if (file)
        snprintf(name, NAME_SIZE, "%s", basename(file));
    else
        snprintf(name, NAME_SIZE, "p%d %s %s", 2 + i / 6 % 3, elements[i / 2 % 3].name,
                 i % 2 ? "div" : "faces");
    *s = file ? load_matrix(file) : elements[i / 2 % 3].make(3 + i / 6, i % 2);
    return true;
}

static void race_solver_operators(size_t bytes) {
    double slowest = 0;
    char name[NAME_SIZE];
    operator_t s;
    for (int i = 0; solver_operator(i, name, &s); i++) {
        slowest = fmax(slowest, time_binding(&s));
        race_operator(name, s, on_blocks, bytes);
    }
    if (!bytes)
        report_figure("the slowest binding", slowest * 1e3, "ms");
}

void run_operators(const shapes_t *shapes) {
    (void)shapes;
    race_solver_operators(0);
}

void run_streamed_operators(const shapes_t *shapes) {
    (void)shapes;
    race_solver_operators(STREAMED_BYTES);
}

void run_fresh_operators(const shapes_t *shapes) {
    (void)shapes;
    for (int i = 0; i < FRESH_OPERATORS; i += 2) {
        const int before = 1 + random_below(7), after = 1 + random_below(7);
        const int rows = 2 + random_below(7), cols = 2 + random_below(7);
        race_operator("Kronecker", along(before, dense(rows, cols), after), on_blocks,
                      STREAMED_BYTES);
        const int height = 8 + random_below(150), width = 8 + random_below(150);
        race_operator("random", random_operator(height, width, 2 + random_below(70)), on_blocks,
                      STREAMED_BYTES);
    }
}

/* The degree of a polynomial in three variables, by its place in a hierarchical basis. */
static int degree_of(int index) {
    int degree = 0;
    while ((degree + 1) * (degree + 2) * (degree + 3) / 6 <= index)
        degree++;
    return degree;
}

/* A derivative lowers the degree, so only elements whose column has a lower degree than their row
 * can be nonzero. A quarter to two thirds of those are, as in SeisSol's matrices. */
void run_stiffness_matrices(const shapes_t *shapes) {
    (void)shapes;
    for (int i = 0; i < 12; i++) {
        const int n = i < 6 ? 56 : 35;
        const operator_t s = random_operator(n, n, (const int[]){25, 55, 65}[i % 3]);
        for (int at = 0; at < n * n; at++)
            if (degree_of(at % n) >= degree_of(at / n))
                s.values[at] = 0;
        const int beta = i / 3 % 2;
        race_operator(beta ? "beta=1" : "beta=0", s,
                      (application_t){XD_DATATYPE_F64, 9, true, beta}, 0);
    }
}
