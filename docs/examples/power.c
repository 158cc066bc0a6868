/* Raises a Markov matrix to the power of 1024 by ten squarings, all on the GPU. */
#include <math.h>
#include <stdio.h>
#include <xd/xd.h>

enum { N = 64 };

int main(void) {
    static double p[N * N];
    for (int j = 0; j < N; j++) /* stay, or jump to one of two other states */
        for (int jump = 1; jump <= 3; jump++)
            p[(j + jump * jump * 3 - 3) % N + j * N] = 1.0 / 3;

    const xd_gemm_desc_t desc = {.size = sizeof desc,
                                 .shape = {XD_DATATYPE_F64, 'N', 'N', N, N, N, N, N, N, 1, 0},
                                 .placement = XD_PLACEMENT_DEVICE};
    const xd_gemm_config_t *square = xd_gemm_dispatch_desc(&desc, NULL);
    double *x = square ? xd_device_alloc(XD_PLACEMENT_DEVICE, 2 * sizeof p) : NULL;
    if (!x || xd_device_write(x, p, sizeof p) != XD_OK)
        return puts(xd_last_error()), 1;

    xd_status_t status = XD_OK;
    for (int i = 0; i < 10 && status == XD_OK; i++) { /* each call only queues its work */
        const double *from = x + i % 2 * N * N;
        status = xd_gemm_call(square, from, from, x + (i + 1) % 2 * N * N);
    }
    if (status != XD_OK || xd_device_read(p, x, sizeof p) != XD_OK)
        return puts(xd_last_error()), 1;
    xd_device_free(x);

    printf("%g, which should be 1/%d, on %s\n", p[0], N, xd_gemm_tier(square));
    return fabs(p[0] * N - 1) > 1e-6;
}
