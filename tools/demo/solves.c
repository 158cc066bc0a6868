/* Solves many small linear systems, as an implicit solver does for its cells: one call for each,
 * and then one batch, which has a system in each lane of a vector. */
#include "demo.h"

#include "../common/common.h"

#include <math.h>
#include <stdio.h>

enum { N = 5, SYSTEMS = 1000 };

typedef struct {
    double a[SYSTEMS][N * N], b[SYSTEMS][N];
} systems_t;

static systems_t given, solved;
static int pivots[SYSTEMS][N], info[SYSTEMS];
static const xd_solve_config_t *config;

static void restore(void) {
    solved = given;
}

static void solve_singly(void) {
    for (int i = 0; i < SYSTEMS; i++)
        require(xd_solve_call(config, solved.a[i], pivots[i], solved.b[i], &info[i]) == XD_OK);
}

static void solve_as_batch(void) {
    require(xd_solve_strided_task(solved.a, COUNT(solved.a[0]), pivots[0], solved.b, N, info,
                                  SYSTEMS, config, 0, 1) == XD_OK);
}

/* Each residual must be small beside the terms of its row. */
static void check_residuals(void) {
    for (int i = 0; i < SYSTEMS; i++)
        for (int row = 0; row < N; row++) {
            double residual = given.b[i][row], scale = 0;
            for (int col = 0; col < N; col++) {
                residual -= given.a[i][row + col * N] * solved.b[i][col];
                scale += fabs(solved.b[i][col]);
            }
            if (info[i] != 0 || !(fabs(residual) <= 30 * N * 0x1p-53 * scale))
                die("system %d has a residual of %g", i, residual);
        }
}

void show_solves(void) {
    for (int i = 0; i < SYSTEMS; i++)
        for (int j = 0; j < N * N; j++) {
            given.a[i][j] = random_real();
            given.b[i][j % N] = random_real();
        }
    const xd_solve_desc_t desc = {sizeof desc, XD_SOLVE_GESV, XD_DATATYPE_F64, N, 1, N, .ldb = N};
    config = xd_solve_dispatch(&desc, NULL);
    require(config && xd_solve_promote(config) == XD_OK);

    printf("\nSmall solves: %d systems of %d equations, by LU with pivoting\n\n", SYSTEMS, N);
    const double single = time_of(restore, solve_singly);
    check_residuals();
    printf("  a call for each      %-8s %7.1f us\n", xd_last_tier(), 1e6 * single);
    const double batch = time_of(restore, solve_as_batch);
    check_residuals();
    printf("  one batch            %-8s %7.1f us   %5.2fx\n", xd_last_tier(), 1e6 * batch,
           single / batch);
}
