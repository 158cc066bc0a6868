#include "solves.h"

#include "../../common/solve_text.h"
#include "../peers/lapack.h"

#include <math.h>

enum {
    FORMS = 2 * 2 * (XD_SOLVE_TRSM + 1), /* operations, types, and one right-hand side or n */
    CACHED_ITEMS = 200,
    SINGLE_BYTES = 128 << 10, /* of the items that single calls go through */
    STREAMED_BYTES = 100000000,
};

static void add_size(shapes_t *list, int n) {
    list->shapes[list->count++] = (xd_gemm_shape_t){.m = n, .n = n, .k = n};
}

void list_medium_solves(shapes_t *list) {
    add_listed(list, "9 16 32");
    for (int least = 10; least < 31; least += 7)
        add_size(list, least + random_below(7));
}

void list_streamed_solves(shapes_t *list) {
    enum { ROWS = 16 };
    for (int i = 0; i < ROWS; i++)
        add_size(list, (int)lround(2 * pow(16, (i + (random_real() + 1) / 2) / ROWS)));
}

void list_large_solves(shapes_t *list) {
    add_listed(list, "64 256");
    add_size(list, 65 + random_below(64));
    add_size(list, 129 + random_below(127));
}

static char draw_letter(const char *choices, bool used) {
    return choices[used ? random_below(2) : 0];
}

static xd_solve_desc_t draw_form(int form, int n) {
    const xd_solve_op_t op = (xd_solve_op_t)(form / 4);
    const bool trsm = op == XD_SOLVE_TRSM;
    xd_solve_desc_t d = {sizeof d, op, (xd_data_t)(form / 2 % 2), n, .lda = n};
    d.uplo = draw_letter("LU", takes_uplo(op));
    d.trans = draw_letter("NT", trsm || op == XD_SOLVE_GETRS);
    d.diag = draw_letter("NU", trsm);
    d.side = draw_letter("LR", trsm);
    if (takes_b(op)) {
        d.nrhs = form % 2 ? n : 1;
        d.ldb = d.side == 'R' ? d.nrhs : n;
    }
    return d;
}

static void race_form(xd_solve_desc_t desc, int64_t count, bool batched) {
    solve_work_t work = solve_work(desc, (int)count);
    solvers_t solvers = {{own_solver(&work, batched, NULL)}, 1};
    add_solve_peers(&solvers, &work, batched);
    row_t row = measure_solves(&solvers, &work);
    report_row(&row);
    free_solve_work(&work);
}

void race_solves(const set_t *set, xd_gemm_shape_t shape) {
    for (int form = 0; form < FORMS; form++) {
        const xd_solve_desc_t desc = draw_form(form, shape.n);
        const int64_t fitting = 1 + SINGLE_BYTES / solve_bytes(&desc);
        if (takes_b(desc.op) || form % 2 == 0)
            race_form(desc, set->batched || fitting > CACHED_ITEMS ? CACHED_ITEMS : fitting,
                      set->batched);
    }
}

void race_streamed_solves(const set_t *set, xd_gemm_shape_t shape) {
    const xd_solve_desc_t desc = draw_form(random_below(FORMS), shape.n);
    (void)set;
    race_form(desc, 1 + STREAMED_BYTES / solve_bytes(&desc), true);
}

/* The milliseconds in which a kernel is built, which is the time of the uses of its
 * warm-up; 0 if the llvm tier declines it. */
static double time_compile(const xd_solve_desc_t *desc, bool batched) {
    xd_explanation_t e;
    require(xd_solve_explain(desc, &e) == XD_OK);
    if (e.count < 2 || !e.gates[batched].passed)
        return 0;
    solve_work_t w = solve_work(*desc, 1 + batched);
    xd_registry_t *registry = xd_registry_create();
    const xd_solve_config_t *config = xd_solve_dispatch(desc, registry);
    const double start = seconds();
    for (int i = 0; i < e.warmup; i++)
        require(xd_solve_strided(w.a, w.stride_a, w.ipiv, w.b, w.stride_b, w.info, w.count,
                                 config) == XD_OK);
    const double time = seconds() - start;
    xd_gemm_release_registry(registry);
    free_solve_work(&w);
    return time * 1e3;
}

void run_solve_compiles(const shapes_t *shapes) {
    (void)shapes;
    for (int i = 0; i < 2 * FORMS; i++) {
        const int form = i / 2;
        for (int n = 32; n > 0 && (takes_b((xd_solve_op_t)(form / 4)) || form % 2 == 0); n--) {
            const xd_solve_desc_t desc = draw_form(form, n);
            const double time = time_compile(&desc, i % 2);
            if (time == 0)
                continue;
            report_figure(solve_text(&desc), time,
                          i % 2 ? "ms for batches" : "ms for single calls");
            break;
        }
    }
}
