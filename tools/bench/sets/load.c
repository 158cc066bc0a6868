/* The set "load": the time and memory that very many shapes and alphas cost through xd_dgemm. Each
 * measurement has a process of its own. */
#include "sets.h"

#include "../../common/common.h"
#include "../harness/cost.h"
#include "../harness/report.h"

#include <string.h>

enum { SHAPES = 200000, USES = 12, ALPHAS = 1000000, HOT_SHAPES = 1000, ROUNDS = 3 };

static double a[1 << 16], c[1 << 16];

static void multiply(int m, int n, int k, int pad, double alpha) {
    if (xd_dgemm('N', 'N', m, n, k, alpha, a, m + pad, a, k, 0, c, m) != XD_OK || c[0] != alpha * k)
        die("%d x %d x %d has failed: %s", m, n, k, xd_last_error());
}

static void use_shapes_and_alphas(int scale) {
    for (int i = 0; i < scale * SHAPES; i++)
        for (int use = 0; use < USES; use++)
            multiply(1 + i % 16, 1 + i / 16 % 16, 1 + i / 256 % 16, i / 4096, 1);
    for (int i = 0; i < scale * ALPHAS; i++)
        multiply(8, 8, 8, 0, i + 2);
}

/* Calls `count` shapes in turn until all run on the LLVM tier. Fails after a minute. */
static void promote_hot_shapes(int count) {
    const double start = seconds();
    for (int moved = 0; moved < count;) {
        if (seconds() - start > 60)
            die("only %d of %d hot shapes have been promoted", moved, count);
        moved = 0;
        for (int i = 0; i < count; i++) {
            multiply(4 + i % 10 * 3, 4 + i / 10 % 10 * 3, 4 + i / 100 * 3, 0, 1);
            moved += strcmp(xd_last_tier(), "llvm") == 0;
        }
    }
}

void run_load(const shapes_t *shapes) {
    (void)shapes;
    for (int i = 0; i < COUNT(a); i++)
        a[i] = 1;
    double on[ROUNDS], off[ROUNDS];
    cost_t cost;
    for (int round = 0; round < ROUNDS; round++) {
        off[round] = cost_of(use_shapes_and_alphas, 1, false).cpu;
        cost = cost_of(use_shapes_and_alphas, 1, true);
        on[round] = cost.cpu;
    }
    report_figure("200,000 shapes and 10^6 alphas", median(on, ROUNDS), "s of CPU");
    report_figure("its limit: 1.1 x no JIT + 1 s", 1.1 * median(off, ROUNDS) + 1, "s of CPU");
    report_figure("its memory (target 256)", cost.megabytes, "MB");
    cost = cost_of(use_shapes_and_alphas, 10, true);
    report_figure("ten times that (target 10)", cost.cpu / median(on, ROUNDS), "times as long");
    report_figure("its memory", cost.megabytes, "MB");
    report_figure("1000 hot shapes move (target 30)",
                  cost_of(promote_hot_shapes, HOT_SHAPES, true).elapsed, "s");
}
