/* Squares a block-tridiagonal matrix again and again, with one plan. Its blocks have 5 or 13 rows
 * and columns. With any argument, the matrices stay on a GPU. */
#include <stdio.h>
#include <xd/xd.h>

enum { BLOCKS = 30, STEPS = 4, ROOM = 13 * 13 };

static double a[BLOCKS][3][ROOM], c[BLOCKS][5][ROOM]; /* by block row, then by diagonal */
static xd_gemm_item_t items[BLOCKS * 9];

static int size_of(int block) {
    return block % 3 ? 5 : 13;
}

static int list_products(void) {
    int count = 0;
    for (int row = 0; row < BLOCKS; row++)
        for (int first = 0; first < 3; first++)
            for (int second = 0; second < 3; second++) {
                const int middle = row + first - 1, col = middle + second - 1;
                if (middle >= 0 && middle < BLOCKS && col >= 0 && col < BLOCKS)
                    items[count++] = (xd_gemm_item_t){size_of(row),
                                                      size_of(col),
                                                      size_of(middle),
                                                      .a = (row * 3 + first) * ROOM,
                                                      .b = (middle * 3 + second) * ROOM,
                                                      .c = (row * 5 + first + second) * ROOM};
            }
    return count;
}

static int fail(void) {
    fprintf(stderr, "%s\n", xd_last_error());
    return 1;
}

int main(int argc, char **argv) {
    (void)argv;
    const xd_placement_t placement = argc > 1 ? XD_PLACEMENT_DEVICE : XD_PLACEMENT_HOST;
    const xd_gemm_desc_t desc = {.size = sizeof desc,
                                 .shape = {XD_DATATYPE_F64, 'N', 'N', .alpha = 1, .beta = 1},
                                 .placement = placement};
    for (int i = 0; i < BLOCKS * 3 * ROOM; i++)
        a[i / ROOM / 3][i / ROOM % 3][i % ROOM] = 1;
    void *from = placement ? xd_device_alloc(placement, sizeof a) : a;
    void *to = placement ? xd_device_alloc(placement, sizeof c) : c;
    if (!from || !to ||
        (placement && (xd_device_write(from, a, sizeof a) || xd_device_zero(to, sizeof c))))
        return fail();

    xd_gemm_plan_t *plan = xd_gemm_plan_stack(items, list_products(), &desc, NULL);
    if (!plan)
        return fail();
    for (int step = 0; step < STEPS; step++)
        if (xd_gemm_plan_run(plan, from, from, to))
            return fail();
    xd_gemm_plan_release(plan);

    if (placement &&
        (xd_device_read(c, to, sizeof c) || xd_device_free(from) || xd_device_free(to)))
        return fail();
    printf("%s: an element on the diagonal is %g\n", xd_last_tier(), c[7][2][0]);
    return c[7][2][0] != STEPS * (13 + 5 + 5) || c[7][0][0] != STEPS * 13;
}
