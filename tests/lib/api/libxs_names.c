/* A program written for LIBXS, compiled unchanged against the compatibility header. */
#include <libxs/libxs_gemm.h>

int main(void) {
    const double a[] = {1, 2, 3, 4}, b[] = {5, 6, 7, 8}, alpha = 2, beta = 1;
    double c[] = {0, 0, 0, 0};
    void *registry = NULL;
    const libxs_gemm_config_t *config = libxs_gemm_dispatch(LIBXS_DATATYPE_F64, 'N', 'T', 2, 2, 2,
                                                            2, 2, 2, &alpha, &beta, registry);
    const int first[] = {1};
    libxs_gemm_call(config, a, b, c);
    libxs_gemm_batch((const void *[]){a}, (const void *[]){b}, (void *[]){c}, 1, config);
    libxs_gemm_index(a, first, b, first, c, first, sizeof(int), 1, 1, config);
    return !(c[0] == 6 * 26 && c[1] == 6 * 38 && c[2] == 6 * 30 && c[3] == 6 * 44);
}
