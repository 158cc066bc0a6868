/* A constant operator: the second difference on 30 points, applied to 1,000 blocks of 40 columns.
 */
#include <stdio.h>
#include <xd/xd.h>

enum { POINTS = 30, ROWS = POINTS - 2, COLUMNS = 40, BLOCKS = 1000 };

/* All three are row-major, as C's arrays are. */
static double difference[ROWS][POINTS];
static _Alignas(64) double u[BLOCKS][POINTS][COLUMNS], d2u[BLOCKS][ROWS][COLUMNS];

int main(void) {
    for (int i = 0; i < ROWS; i++) {
        difference[i][i] = difference[i][i + 2] = 1;
        difference[i][i + 1] = -2;
    }
    for (int block = 0; block < BLOCKS; block++)
        for (int x = 0; x < POINTS; x++)
            for (int column = 0; column < COLUMNS; column++)
                u[block][x][column] = column * x * x;

    /* To a column-major library, d2u = difference u is d2u' = u' difference'. So the operator is B.
     */
    const xd_gemm_config_t *config =
        xd_gemm_dispatch(XD_DATATYPE_F64, 'N', 'N', COLUMNS, ROWS, POINTS, COLUMNS, POINTS, COLUMNS,
                         NULL, NULL, NULL);
    xd_gemm_packed_t *bound = config ? xd_gemm_bind_b(config, difference) : NULL;
    if (!bound || xd_gemm_strided_packed(bound, u, sizeof *u / sizeof(double), d2u,
                                         sizeof *d2u / sizeof(double), BLOCKS) != XD_OK) {
        fprintf(stderr, "%s\n", xd_last_error());
        return 1;
    }
    printf("the second difference of 21 x^2 is %g; zeros were %s\n", d2u[BLOCKS - 1][ROWS - 1][21],
           xd_gemm_skips_zeros(bound) ? "skipped" : "multiplied");
    xd_gemm_release_packed(bound);
    return d2u[BLOCKS - 1][ROWS - 1][21] != 42;
}
