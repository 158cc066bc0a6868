/* Conjugate gradients with a block-Jacobi preconditioner. The matrix is block tridiagonal: each of
 * its cells has N unknowns that are tightly coupled, and a weak link to its neighbours. The
 * diagonal blocks are factored once, and each iteration solves with all of them in one call. */
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <xd/xd.h>

enum { N = 6, BLOCK = N * N, CELLS = 500, SIZE = N * CELLS, MOST_ITERATIONS = 100 };

static double blocks[CELLS * BLOCK], factors[CELLS * BLOCK], x[SIZE], r[SIZE], z[SIZE], p[SIZE],
    q[SIZE];
static int info[CELLS];

static double dot(const double u[], const double v[]) {
    double sum = 0;
    for (int i = 0; i < SIZE; i++)
        sum += u[i] * v[i];
    return sum;
}

/* q = A p */
static xd_status_t multiply(void) {
    for (int i = 0; i < SIZE; i++)
        q[i] = -(i >= N ? p[i - N] : 0) - (i + N < SIZE ? p[i + N] : 0);
    const double one = 1;
    return xd_gemm_strided(
        blocks, BLOCK, p, N, q, N, CELLS,
        xd_gemm_dispatch(XD_DATATYPE_F64, 'N', 'N', N, 1, N, N, N, N, &one, &one, NULL));
}

int main(void) {
    for (int k = 0; k < CELLS * BLOCK;
         k++) { /* a Hilbert matrix, whose weight varies by the cell */
        const int i = k % N, j = k / N % N, cell = k / BLOCK;
        blocks[k] = pow(10, cell % 7) / (1 + i + j) + (i == j ? 2.5 : 0);
    }
    for (int i = 0; i < SIZE; i++)
        r[i] = sin(i);

    xd_solve_desc_t desc = {sizeof desc, XD_SOLVE_POTRF, XD_DATATYPE_F64, .n = N, .lda = N};
    memcpy(factors, blocks, sizeof blocks);
    if (xd_solve_strided(factors, BLOCK, NULL, NULL, 0, info, CELLS,
                         xd_solve_dispatch(&desc, NULL)))
        return puts(xd_last_error()), 1;
    for (int cell = 0; cell < CELLS; cell++)
        if (info[cell] != 0)
            return printf("block %d is not positive definite\n", cell), 1;

    desc.op = XD_SOLVE_POTRS, desc.nrhs = 1, desc.ldb = N;
    const xd_solve_config_t *precondition = xd_solve_dispatch(&desc, NULL);
    int iterations = 0;
    for (double rz = 1; dot(r, r) > 1e-20 && iterations < MOST_ITERATIONS; iterations++) {
        memcpy(z, r, sizeof r);
        if (xd_solve_strided(factors, BLOCK, NULL, z, N, NULL, CELLS, precondition))
            return puts(xd_last_error()), 1;
        const double beta = dot(r, z) / rz;
        rz = dot(r, z);
        for (int i = 0; i < SIZE; i++)
            p[i] = z[i] + beta * p[i];
        if (multiply())
            return puts(xd_last_error()), 1;
        const double alpha = rz / dot(p, q);
        for (int i = 0; i < SIZE; i++)
            x[i] += alpha * p[i], r[i] -= alpha * q[i];
    }
    printf("%d iterations, residual %.1e, x[0] = %.6f\n", iterations, sqrt(dot(r, r)), x[0]);
    return !(dot(r, r) <= 1e-20);
}
