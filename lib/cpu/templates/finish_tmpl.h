/* Part of kernel_tmpl.c and words_tmpl.c: applies the bias and the activation to a block of C that
 * has just been stored. */

typedef __typeof__((vector){0} > (vector){0}) mask;

typedef struct {
    xd_epilogue_kind_t epilogue;
    const real *bias; /* of the column's first row */
    int parts;        /* the lanes in one value of a bias by column: 2 if complex */
    real pair[2];     /* the bounds of a clamp, or the slope of a leaky ReLU */
} finish_t;

XD_INLINE vector choose(mask condition, vector yes, vector no) {
    return (vector)((condition & (mask)yes) | (~condition & (mask)no));
}

XD_INLINE vector finished(const finish_t *f, const real *c, int64_t row, const int width) {
    const vector zero = {0}, low = load(&f->pair[0], 1), high = load(&f->pair[1], 1);
    vector x = load(c, width);
    if (f->epilogue.bias == XD_BIAS_BY_ROW)
        x += load(f->bias + row, width);
    if (f->epilogue.bias == XD_BIAS_BY_COLUMN)
        x += f->parts == 1 ? load(f->bias, 1)
             : width == 1  ? load(f->bias + row % 2, 1)
                           : load(f->bias, 2);
    switch (f->epilogue.activation) {
    case XD_ACTIVATION_RELU: return choose(x > zero, x, zero);
    /* A positive x times the slope could raise a false overflow. So those lanes multiply -1
     * instead, as in generated code. `high` is 0 here; with `zero` in its place, Clang would see
     * the same condition twice, and multiply x after all. */
    case XD_ACTIVATION_LEAKY_RELU:
        return choose(x > zero, x, choose(x > high, load(&(real){-1}, 1), x) * low);
    case XD_ACTIVATION_CLAMP: x = choose(x > low, x, low); return choose(x < high, x, high);
    default: return x;
    }
}

/* The last vector may overlap the one before, and so is computed before anything is stored. */
XD_INLINE void finish_column(const finish_t *f, real *c, int rows, int64_t step) {
    if (rows < LANES || step != 1) {
        for (int64_t i = 0; i < rows; i++)
            store(c + i * step, finished(f, c + i * step, i, 1), 1);
        return;
    }
    const vector last = finished(f, c + rows - LANES, rows - LANES, LANES);
    for (int64_t i = 0; i < rows - LANES; i += LANES)
        store(c + i, finished(f, c + i, i, LANES), LANES);
    store(c + rows - LANES, last, LANES);
}

XD_INLINE void finish_as(const xd_product_t *p, finish_t f, real *c, const xd_bias_t bias,
                         const xd_activation_t activation) {
    const int rows = p->m;
    const int64_t cols = p->n, step = p->c.row, ld = p->c.col;
    f.epilogue = (xd_epilogue_kind_t){.bias = bias, .activation = activation};
    f.parts = activation == XD_ACTIVATION_NONE ? xd_parts(p) : 1;
    for (int64_t j = 0; j < cols; j++) {
        finish_column(&f, c + j * ld, rows, step);
        if (bias == XD_BIAS_BY_COLUMN)
            f.bias += f.parts;
    }
}

/* The commonest epilogues get specialised loops, since a block's columns may be only two vectors
 * long. */
static void finish(const xd_product_t *p, const xd_gemm_config_t *config, void *c) {
    const xd_epilogue_kind_t epilogue = p->epilogue;
    const xd_epilogue_values_t *values = &xd_config_state(config)->values;
    finish_t f = {.bias = (const void *)values->bias};
    memcpy(f.pair, values->pair_f64, sizeof f.pair); /* every type's pair has this address */
    if (epilogue.activation == XD_ACTIVATION_RELU && epilogue.bias == XD_BIAS_BY_ROW)
        finish_as(p, f, c, XD_BIAS_BY_ROW, XD_ACTIVATION_RELU);
    else if (epilogue.activation == XD_ACTIVATION_RELU && epilogue.bias == XD_BIAS_BY_COLUMN)
        finish_as(p, f, c, XD_BIAS_BY_COLUMN, XD_ACTIVATION_RELU);
    else
        finish_as(p, f, c, epilogue.bias, epilogue.activation);
}
