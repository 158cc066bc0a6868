/* The gradient of a field on spectral elements of N x N x N points: the derivative matrix D is
 * applied along each axis in turn. All three are done for one element before the next, while its
 * points are in the cache. A stride of 0 gives every face of an element the same D. */
#include <math.h>
#include <stdio.h>
#include <xd/xd.h>

enum { N = 8, FACE = N * N, POINTS = N * N * N, ELEMENTS = 50 };

static double x[N], d[N * N], u[ELEMENTS * POINTS], du[3][ELEMENTS * POINTS];

/* Of the polynomial through Chebyshev points. */
static void make_derivative(void) {
    for (int i = 0; i < N; i++)
        x[i] = cos(acos(-1) * i / (N - 1));
    for (int i = 0; i < N; i++)
        for (int j = 0; j < N; j++) {
            const double weight = (i % (N - 1) ? 1.0 : 2.0) / (j % (N - 1) ? 1.0 : 2.0);
            const double entry = i == j ? 0 : ((i + j) % 2 ? -weight : weight) / (x[i] - x[j]);
            d[i + j * N] += entry;
            d[i + i * N] -= entry;
        }
}

static const xd_gemm_config_t *product(char transb, int m, int n) {
    return xd_gemm_dispatch(XD_DATATYPE_F64, 'N', transb, m, n, N, m, N, m, NULL, NULL, NULL);
}

int main(void) {
    make_derivative();
    for (int p = 0; p < ELEMENTS * POINTS; p++) /* u = r s^2 t^3 */
        u[p] = x[p % N] * pow(x[p / N % N], 2) * pow(x[p / FACE % N], 3);

    const xd_gemm_config_t *along_r = product('N', N, FACE), *along_s = product('T', N, N),
                           *along_t = product('T', FACE, N);
    for (int at = 0; at < ELEMENTS * POINTS; at += POINTS)
        if (xd_gemm_call(along_r, d, u + at, du[0] + at) ||
            xd_gemm_strided(u + at, FACE, d, 0, du[1] + at, FACE, N, along_s) ||
            xd_gemm_call(along_t, u + at, d, du[2] + at))
            return puts(xd_last_error()), 1;

    double error = 0;
    for (int p = 0; p < ELEMENTS * POINTS; p++) {
        const double r = x[p % N], s = x[p / N % N], t = x[p / FACE % N];
        error += fabs(du[0][p] - s * s * t * t * t) + fabs(du[1][p] - 2 * r * s * t * t * t) +
                 fabs(du[2][p] - 3 * r * s * s * t * t);
    }
    printf("mean error %.1e\n", error / (ELEMENTS * POINTS));
    return !(error < 1e-13 * ELEMENTS * POINTS);
}
