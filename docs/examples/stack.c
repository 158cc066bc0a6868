/* A block-sparse product under OpenMP: a banded matrix of 13 x 13 blocks times itself. */
#include <stdio.h>
#include <xd/xd.h>

enum { BLOCKS = 40, SIZE = 13, AREA = SIZE * SIZE, TASKS = 8 };

static double a[BLOCKS][3][AREA], c[BLOCKS][5][AREA]; /* by block row, then by diagonal */
static struct {
    int a, b, c;
} stack[BLOCKS * 9];

int main(void) {
    int count = 0;
    for (int row = 0; row < BLOCKS; row++)
        for (int first = 0; first < 3; first++) {
            const int middle = row + first - 1;
            for (int i = 0; i < AREA; i++)
                a[row][first][i] = 1;
            for (int second = 0; second < 3 && middle >= 0 && middle < BLOCKS; second++, count++) {
                stack[count].a = (row * 3 + first) * AREA;
                stack[count].b = (middle * 3 + second) * AREA;
                stack[count].c = (row * 5 + first + second) * AREA;
            }
        }

    const double one = 1;
    const xd_gemm_config_t *config = xd_gemm_dispatch(XD_DATATYPE_F64, 'N', 'N', SIZE, SIZE, SIZE,
                                                      SIZE, SIZE, SIZE, &one, &one, NULL);
    int failed = 0;
    /* Several items update each block of C. It belongs to one task, so no lock is needed. */
#pragma omp parallel for reduction(+ : failed)
    for (int tid = 0; tid < TASKS; tid++)
        failed += xd_gemm_index_task(a, &stack->a, a, &stack->b, c, &stack->c, sizeof *stack, 0,
                                     count, config, tid, TASKS) != XD_OK;

    printf("%d products; an element on the diagonal is %g\n", count, c[7][2][0]);
    return failed || c[7][2][0] != 3 * SIZE || c[7][0][AREA - 1] != SIZE;
}
