/* The program of docs/tutorial.md: one derivative of a high-order solver, written in four ways, and
 * a batch of small solves. Each version checks its result, and prints its CPU time.
 * Usage: tutorial [blas|config|batch|bound|solve|all [STEPS]] */
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <xd/xd.h>

enum { ELEMENTS = 200, POINTS = 4 * 4 * 4, FIELDS = 8, SIZE = POINTS * FIELDS };

static double d[POINTS][POINTS]; /* the derivative along x */
static double u[ELEMENTS][POINTS][FIELDS], du[ELEMENTS][POINTS][FIELDS];

void dgemm_(const char *transa, const char *transb, const int *m, const int *n, const int *k,
            const double *alpha, const double *a, const int *lda, const double *b, const int *ldb,
            const double *beta, double *c, const int *ldc);

static bool with_blas(int steps) {
    const int m = FIELDS, n = POINTS;
    const double one = 1, zero = 0;
    for (int step = 0; step < steps; step++)
        for (int e = 0; e < ELEMENTS; e++)
            dgemm_("N", "N", &m, &n, &n, &one, *u[e], &m, *d, &n, &zero, *du[e], &m);
    return true;
}

static const xd_gemm_config_t *dispatch(void) {
    return xd_gemm_dispatch(XD_DATATYPE_F64, 'N', 'N', /* type, transa, transb */
                            FIELDS, POINTS, POINTS,    /* m, n, k */
                            FIELDS, POINTS, FIELDS,    /* lda, ldb, ldc */
                            NULL, NULL, NULL);         /* alpha = 1, beta = 0, default registry */
}

static bool with_config(int steps) {
    const xd_gemm_config_t *config = dispatch();
    bool ok = config != NULL;
    for (int step = 0; ok && step < steps; step++)
        for (int e = 0; ok && e < ELEMENTS; e++)
            ok = xd_gemm_call(config, u[e], d, du[e]) == XD_OK;
    return ok;
}

static bool with_batch(int steps) {
    const xd_gemm_config_t *config = dispatch();
    bool ok = config != NULL;
    for (int step = 0; ok && step < steps; step++)
        ok = xd_gemm_strided(u, SIZE, d, 0, du, SIZE, ELEMENTS, config) == XD_OK;
    return ok;
}

static bool with_bound_operator(int steps) {
    const xd_gemm_config_t *config = dispatch();
    xd_gemm_packed_t *bound = config ? xd_gemm_bind_b(config, d) : NULL;
    bool ok = bound != NULL;
    for (int step = 0; ok && step < steps; step++)
        ok = xd_gemm_strided_packed(bound, u, SIZE, du, SIZE, ELEMENTS) == XD_OK;
    xd_gemm_release_packed(bound);
    return ok;
}

enum { SYSTEMS = ELEMENTS * POINTS };

static double a[SYSTEMS][FIELDS * FIELDS], b[SYSTEMS][FIELDS];
static int ipiv[SYSTEMS][FIELDS], info[SYSTEMS];

/* A stand-in for I - dt J, with J the Jacobian of the source terms at one point. */
static double entry(int system, int row, int column) {
    return (row == column) + 0.01 * (system % 16 + 1) * (row - column);
}

static void assemble(void) {
    for (int system = 0; system < SYSTEMS; system++)
        for (int column = 0; column < FIELDS; column++)
            for (int row = 0; row < FIELDS; row++)
                a[system][row + column * FIELDS] = entry(system, row, column);
    memcpy(b, u, sizeof b);
}

static bool with_solves(int steps) {
    const xd_solve_desc_t desc = {.size = sizeof desc,
                                  .op = XD_SOLVE_GESV,
                                  .datatype = XD_DATATYPE_F64,
                                  .n = FIELDS,
                                  .nrhs = 1,
                                  .lda = FIELDS,
                                  .ldb = FIELDS};
    const xd_solve_config_t *config = xd_solve_dispatch(&desc, NULL);
    bool ok = config != NULL;
    for (int step = 0; ok && step < steps; step++) {
        assemble(); /* fills a and b */
        ok = xd_solve_strided(a, FIELDS * FIELDS, *ipiv, b, FIELDS, info, SYSTEMS, config) == XD_OK;
    }
    return ok;
}

/* The Gauss-Lobatto points of one axis. Point p of an element lies at x[p % 4]. */
static const double x[4] = {-1, -0.4472135954999579, 0.4472135954999579, 1};

static double amplitude(int element, int point, int field) {
    const int line = point / 4;
    return 1 + (element + line * 3 + field * 5) % 17;
}

/* Sets d to the derivative of the cubic through each line of four points, and u to cubics in x. */
static void set_up(void) {
    const double weight[4] = {-1, sqrt(5), -sqrt(5), 1}; /* barycentric */
    for (int p = 0; p < POINTS; p++) {
        const int i = p % 4;
        for (int j = 0; j < 4; j++) {
            const double value = i == j ? 0 : weight[j] / weight[i] / (x[i] - x[j]);
            d[p][p - i + j] += value;
            d[p][p] -= value;
        }
        for (int e = 0; e < ELEMENTS; e++)
            for (int field = 0; field < FIELDS; field++)
                u[e][p][field] = amplitude(e, p, field) * pow(x[i], 3);
    }
}

static double error_of_derivative(void) {
    double sum = 0;
    for (int e = 0; e < ELEMENTS; e++)
        for (int p = 0; p < POINTS; p++)
            for (int field = 0; field < FIELDS; field++)
                sum += fabs(du[e][p][field] - amplitude(e, p, field) * 3 * pow(x[p % 4], 2));
    return sum / (ELEMENTS * SIZE);
}

static double error_of_solves(void) {
    double sum = 0;
    for (int system = 0; system < SYSTEMS; system++)
        for (int row = 0; row < FIELDS; row++) {
            double residual = u[system / POINTS][system % POINTS][row];
            for (int column = 0; column < FIELDS; column++)
                residual -= entry(system, row, column) * b[system][column];
            sum += fabs(residual) + (info[system] != 0);
        }
    return sum / (SYSTEMS * FIELDS);
}

static const struct {
    const char *name;
    bool (*run)(int steps);
    double (*mean_error)(void);
} versions[] = {{"blas", with_blas, error_of_derivative},
                {"config", with_config, error_of_derivative},
                {"batch", with_batch, error_of_derivative},
                {"bound", with_bound_operator, error_of_derivative},
                {"solve", with_solves, error_of_solves}};

int main(int argc, char **argv) {
    const char *wanted = argc > 1 ? argv[1] : "all";
    const int steps = argc > 2 ? (int)strtol(argv[2], NULL, 10) : 3;
    bool found = false;
    set_up();
    for (size_t i = 0; steps > 0 && i < sizeof versions / sizeof *versions; i++) {
        if (strcmp(wanted, "all") != 0 && strcmp(wanted, versions[i].name) != 0)
            continue;
        found = true;
        memset(du, 0, sizeof du);
        const clock_t start = clock();
        if (!versions[i].run(steps))
            return fprintf(stderr, "%s\n", xd_last_error()), 1;
        const double ms = 1e3 * (double)(clock() - start) / CLOCKS_PER_SEC / steps;
        const double error = versions[i].mean_error();
        printf("%s: %.3f ms of CPU time a step, mean error %.1e\n", versions[i].name, ms, error);
        if (!(error < 1e-13))
            return 1;
    }
    if (!found)
        fputs("usage: tutorial [blas|config|batch|bound|solve|all [STEPS]]\n", stderr);
    return found ? 0 : 2;
}
