/* A host for clients.sh. It promotes a shape, runs a product on two threads, and prints the tier.
 * Then it opens the plugins that its arguments name. */
#include <dlfcn.h>
#include <stdio.h>
#include <xd/xd.h>

enum { N = 130 };

int main(int argc, char **argv) {
    static double a[N * N] = {2}, c[N * N], one = 1;
    const xd_gemm_config_t *config =
        xd_gemm_dispatch(XD_DATATYPE_F64, 'N', 'N', 5, 5, 5, 5, 5, 5, &one, &one, NULL);
    xd_set_num_threads(2);
    if (!config || xd_gemm_promote(config) != XD_OK || xd_gemm_call(config, a, a, c) != XD_OK ||
        xd_dgemm('N', 'N', N, N, N, 1, a, N, a, N, 1, c, N) != XD_OK)
        return puts(xd_last_error()), 1;
    printf("%g on %s\n", c[0], xd_gemm_tier(config));
    for (int i = 1; i < argc; i++)
        if (!dlopen(argv[i], RTLD_NOW))
            return puts(dlerror()), 1;
    return 0;
}
