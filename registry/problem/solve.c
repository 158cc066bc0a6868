#include "registry/problem/problem.h"

#include "registry/base/descriptor.h"

#include <stdio.h>

/* A descriptor may end before its options. */
enum { FIRST_DESC_SIZE = offsetof(xd_solve_desc_t, accuracy) };

/* Which members of a descriptor each operation takes. */
static const struct {
    const char *name;
    xd_factor_t factor;
    bool b, uplo, trans;
} operations[] = {
    [XD_SOLVE_POTRF] = {"potrf", XD_FACTOR_CHOLESKY, .uplo = true},
    [XD_SOLVE_POTRS] = {"potrs", XD_FACTOR_NONE, .b = true, .uplo = true},
    [XD_SOLVE_POSV] = {"posv", XD_FACTOR_CHOLESKY, .b = true, .uplo = true},
    [XD_SOLVE_GETRF] = {"getrf", XD_FACTOR_LU, .b = false},
    [XD_SOLVE_GETRS] = {"getrs", XD_FACTOR_NONE, .b = true, .trans = true},
    [XD_SOLVE_GESV] = {"gesv", XD_FACTOR_LU, .b = true},
    [XD_SOLVE_INVERSE] = {"inverse", XD_FACTOR_LU, .b = false},
    [XD_SOLVE_TRSM] = {"trsm", XD_FACTOR_NONE, .b = true, .uplo = true, .trans = true},
};

const char *xd_solve_op_name(xd_solve_op_t op) {
    return operations[op].name;
}

/* An inverse solves A' x = e for each of its rows, as LAPACK's does in effect. That makes the
 * residual of inv(A) A small. */
static xd_solve_steps_t steps_of(const xd_solve_problem_t *p) {
    const bool upper = p->uplo == 'U', inverts = p->op == XD_SOLVE_INVERSE;
    xd_solve_steps_t steps = {operations[p->op].factor, .by_rows = inverts || p->side == 'R',
                              .inverts = inverts};
    const bool transposed = (p->trans == 'T') != steps.by_rows;
    if (operations[p->op].uplo)
        steps.part = upper ? XD_PART_UPPER : XD_PART_LOWER;
    if (p->op == XD_SOLVE_TRSM) {
        steps.sweep_count = 1;
        steps.sweeps[0] = (xd_sweep_t){transposed, upper != transposed, p->diag == 'U'};
    } else if (p->nrhs > 0 && steps.part != XD_PART_ALL) {
        steps.sweep_count = 2;
        steps.sweeps[0] = (xd_sweep_t){upper, false, false};
        steps.sweeps[1] = (xd_sweep_t){!upper, true, false};
    } else if (p->nrhs > 0) {
        steps.sweep_count = 2;
        steps.swaps = transposed ? XD_SWAPS_AFTER : XD_SWAPS_BEFORE;
        steps.sweeps[0] = (xd_sweep_t){transposed, false, !transposed};
        steps.sweeps[1] = (xd_sweep_t){transposed, true, transposed};
    }
    return steps;
}

static xd_status_t check_ld(const char *name, int ld, const char *rows_name, int rows) {
    if (ld >= xd_max(1, rows))
        return XD_OK;
    return xd_fail(XD_ERROR_ARGUMENT,
                   "%s is %d, but must be at least 1 and at least %s, which is %d", name, ld,
                   rows_name, rows);
}

static xd_status_t check(const xd_problem_t *problem) {
    const xd_solve_problem_t *p = &problem->solve;
    if ((unsigned)p->type > XD_DATATYPE_I32)
        return xd_fail(XD_ERROR_ARGUMENT, "datatype is %d, but solves take only f64 and f32",
                       (int)p->type);
    if (!xd_is_plain(p->type))
        return xd_fail(XD_ERROR_ARGUMENT, "datatype is %d (%s), but solves take only f64 and f32%s",
                       (int)p->type, xd_type(p->type)->name,
                       xd_is_complex(p->type) ? ", and no complex type" : "");
    if (p->n < 0 || p->nrhs < 0)
        return p->n < 0 ? xd_refuse_size("n", p->n) : xd_refuse_size("nrhs", p->nrhs);
    const xd_status_t status = check_ld("lda", p->lda, "n", p->n);
    if (status != XD_OK || !operations[p->op].b)
        return status;
    return p->side == 'R' ? check_ld("ldb", p->ldb, "nrhs", p->nrhs)
                          : check_ld("ldb", p->ldb, "n", p->n);
}

/* Sets `read` to one of the two `choices`. It is the first if `given` is zero or not `used`. */
static bool read_letter(const char *name, char given, const char *choices, bool used, char *read) {
    const int letter = given && used ? given & ~0x20 : choices[0];
    if (letter != choices[0] && letter != choices[1]) {
        char text[16];
        snprintf(text, sizeof text, "'%c' or '%c'", choices[0], choices[1]);
        xd_refuse_letter(name, given, text);
        return false;
    }
    *read = (char)letter;
    return true;
}

static xd_status_t read_options(const xd_solve_desc_t *desc, xd_placement_t *placement) {
    xd_solve_desc_t read = {.size = 0};
    memcpy(&read, desc, desc->size < sizeof read ? desc->size : sizeof read);
    *placement = read.placement;
    const xd_status_t status = xd_check_accuracy(read.accuracy);
    return status ? status : xd_check_placement(read.placement);
}

xd_status_t xd_solve_read_desc(const xd_solve_desc_t *desc, xd_solve_problem_t *problem,
                               xd_placement_t *placement) {
    const xd_status_t status =
        xd_check_descriptor(desc, "xd_solve_desc_t", FIRST_DESC_SIZE, sizeof *desc);
    if (status != XD_OK)
        return status;
    if (read_options(desc, placement) != XD_OK)
        return XD_ERROR_ARGUMENT;
    const xd_solve_op_t op = desc->op;
    if ((unsigned)op > XD_SOLVE_TRSM)
        return xd_fail(XD_ERROR_ARGUMENT, "op is %d, but must be one of xd_solve_op_t", (int)op);
    xd_solve_problem_t p = {op, desc->datatype, desc->n, .lda = desc->lda};
    if (operations[op].b || op == XD_SOLVE_INVERSE) {
        p.nrhs = operations[op].b ? desc->nrhs : desc->n;
        p.ldb = operations[op].b ? desc->ldb : desc->lda;
    }
    const char trans = xd_transpose_letter(XD_DATATYPE_F64, desc->trans);
    if (!read_letter("uplo", desc->uplo, "LU", operations[op].uplo, &p.uplo) ||
        !read_letter("trans", trans, "NT", operations[op].trans, &p.trans) ||
        !read_letter("diag", desc->diag, "NU", op == XD_SOLVE_TRSM, &p.diag) ||
        !read_letter("side", desc->side, "LR", op == XD_SOLVE_TRSM, &p.side))
        return XD_ERROR_ARGUMENT;
    p.steps = steps_of(&p);
    *problem = p;
    return check(&(xd_problem_t){&xd_solve_kind, .solve = p});
}

static xd_key_t key(const xd_problem_t *problem, bool exact) {
    const xd_solve_problem_t *p = &problem->solve;
    const int letters = p->uplo | p->trans << 8 | p->diag << 16 | p->side << 24;
    (void)exact;
    return (xd_key_t){.word = {xd_key_pair(p->n, p->nrhs), xd_key_pair(p->lda, p->ldb),
                               xd_key_pair((int)p->op | (int)p->type << 8, letters), p->grouped}};
}

/* A single call also waits for each divisor in turn. Thirds are taken of integers, which raises
 * nothing. */
static xd_cost_t cost(const xd_problem_t *problem) {
    const xd_solve_problem_t *p = &problem->solve;
    const int64_t square = (int64_t)p->n * p->n, third = square / 3;
    const int thirds = p->steps.factor == XD_FACTOR_LU ? 2 : p->steps.factor != XD_FACTOR_NONE;
    const double flops =
        (double)third * p->n * thirds + (double)square * p->nrhs * p->steps.sweep_count;
    const int64_t of_a = p->steps.part == XD_PART_ALL ? square : (square + p->n) / 2;
    const double bytes = ((double)of_a + (double)p->n * p->nrhs) * xd_solve_element_size(p);
    const double latency = p->grouped ? 1 : 10 + 10.0 * p->n;
    return (xd_cost_t){latency + xd_flops_cost(p->type, flops) + bytes / 64, flops, bytes};
}

static void describe(const xd_problem_t *problem, char *text, size_t size) {
    const xd_solve_problem_t *p = &problem->solve;
    snprintf(text, size,
             "kind=%s type=%s n=%d nrhs=%d ld=%d,%d uplo=%c trans=%c diag=%c side=%c form=%s",
             operations[p->op].name, xd_type(p->type)->name, p->n, p->nrhs, p->lda, p->ldb, p->uplo,
             p->trans, p->diag, p->side, p->grouped ? "batch" : "single");
}

const xd_problem_kind_t xd_solve_kind = {XD_KIND_SOLVE, check, key, cost, describe};
