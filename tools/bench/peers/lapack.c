#include "lapack.h"

#include "../../common/solve_text.h"
#include "peers.h"

#include <string.h>

/* The values of CBLAS, which MKL's compact routines share. */
enum { COLUMN_MAJOR = 102, NO_TRANS = 111, UPPER = 121, NON_UNIT = 131, LEFT = 141 };

/* The places of `functions` in a loop and in a batch form. */
enum { FACTOR, SOLVE, WHOLE };

/* Those in a compact form. */
enum { PACK, UNPACK, FORMAT, COMPACT_POTRF, COMPACT_TRSM };

/* Fortran passes every argument by reference. The lengths of single letters are left out. */
typedef const void *ref_t;
typedef void potrf_fn(ref_t, ref_t, void *, ref_t, int *);
typedef void potrs_fn(ref_t, ref_t, ref_t, void *, ref_t, void *, ref_t, int *);
typedef void getrf_fn(ref_t, ref_t, void *, ref_t, int *, int *);
typedef void getrs_fn(ref_t, ref_t, ref_t, void *, ref_t, int *, void *, ref_t, int *);
typedef void gesv_fn(ref_t, ref_t, void *, ref_t, int *, void *, ref_t, int *);
typedef void getri_fn(ref_t, void *, ref_t, int *, void *, ref_t, int *);
typedef void trsm_fn(ref_t, ref_t, ref_t, ref_t, ref_t, ref_t, ref_t, void *, ref_t, void *, ref_t);

typedef void getrf_batch_fn(ref_t, ref_t, void *, ref_t, ref_t, int *, ref_t, ref_t, int *);
typedef void getrs_batch_fn(ref_t, ref_t, ref_t, void *, ref_t, ref_t, int *, ref_t, void *, ref_t,
                            ref_t, ref_t, int *);
typedef void getri_batch_fn(ref_t, void *, ref_t, ref_t, int *, ref_t, void *, ref_t, ref_t, ref_t,
                            int *);
typedef void trsm_batch_fn(ref_t, ref_t, ref_t, ref_t, ref_t, ref_t, ref_t, void *, ref_t, ref_t,
                           void *, ref_t, ref_t, ref_t);

typedef void pack_fn(int, int, int, void *const *, int, void *, int, int, int);
typedef void compact_potrf_fn(int, int, int, void *, int, int *, int, int);
typedef void compact_dtrsm_fn(int, int, int, int, int, int, int, double, void *, int, void *, int,
                              int, int);
typedef void compact_strsm_fn(int, int, int, int, int, int, int, float, void *, int, void *, int,
                              int, int);

static const void *one(const solve_work_t *w) {
    static const double wide = 1;
    static const float narrow = 1;
    return w->size == 8 ? (const void *)&wide : &narrow;
}

static const int *b_rows(const xd_solve_desc_t *d) {
    return d->side == 'R' ? &d->nrhs : &d->n;
}

static const int *b_cols(const xd_solve_desc_t *d) {
    return d->side == 'R' ? &d->n : &d->nrhs;
}

static void run_loop(const solver_t *self, const solve_work_t *w) {
    const xd_solve_desc_t *d = &w->desc;
    any_fn *const *f = self->functions;
    const bool cholesky = d->op <= XD_SOLVE_POSV;
    const int64_t spare = w->count * w->stride_a;
    const int room = (int)(spare < 64LL * d->n ? spare : 64LL * d->n);
    for (int64_t i = 0; i < w->count; i++) {
        void *a = w->a + i * w->stride_a * w->size, *b = w->b + i * w->stride_b * w->size;
        int *ipiv = w->ipiv + i * d->n, *info = w->info + i;
        if (f[FACTOR] && cholesky)
            ((potrf_fn *)f[FACTOR])(&d->uplo, &d->n, a, &d->lda, info);
        else if (f[FACTOR])
            ((getrf_fn *)f[FACTOR])(&d->n, &d->n, a, &d->lda, ipiv, info);
        if (!f[SOLVE] && !f[WHOLE])
            continue;
        if (cholesky)
            ((potrs_fn *)f[f[WHOLE] ? WHOLE : SOLVE])(&d->uplo, &d->n, &d->nrhs, a, &d->lda, b,
                                                      &d->ldb, info);
        else if (f[WHOLE])
            ((gesv_fn *)f[WHOLE])(&d->n, &d->nrhs, a, &d->lda, ipiv, b, &d->ldb, info);
        else if (d->op == XD_SOLVE_INVERSE)
            ((getri_fn *)f[SOLVE])(&d->n, a, &d->lda, ipiv, w->spare, &room, info);
        else if (d->op == XD_SOLVE_TRSM)
            ((trsm_fn *)f[SOLVE])(&d->side, &d->uplo, &d->trans, &d->diag, b_rows(d), b_cols(d),
                                  one(w), a, &d->lda, b, &d->ldb);
        else
            ((getrs_fn *)f[SOLVE])(&d->trans, &d->n, &d->nrhs, a, &d->lda, ipiv, b, &d->ldb, info);
    }
}

/* An inverse comes out of place, and copying it back is part of the work. */
static void run_batch(const solver_t *self, const solve_work_t *w) {
    const xd_solve_desc_t *d = &w->desc;
    any_fn *const *f = self->functions;
    const int stride_a = (int)w->stride_a, stride_b = (int)w->stride_b;
    if (f[FACTOR])
        ((getrf_batch_fn *)f[FACTOR])(&d->n, &d->n, w->a, &d->lda, &stride_a, w->ipiv, &d->n,
                                      &w->count, w->info);
    if (d->op == XD_SOLVE_INVERSE) {
        ((getri_batch_fn *)f[SOLVE])(&d->n, w->a, &d->lda, &stride_a, w->ipiv, &d->n, w->spare,
                                     &d->lda, &stride_a, &w->count, w->info);
        memcpy(w->a, w->spare, (size_t)(w->count * w->stride_a * w->size));
    } else if (d->op == XD_SOLVE_TRSM) {
        ((trsm_batch_fn *)f[SOLVE])(&d->side, &d->uplo, &d->trans, &d->diag, b_rows(d), b_cols(d),
                                    one(w), w->a, &d->lda, &stride_a, w->b, &d->ldb, &stride_b,
                                    &w->count);
    } else if (f[SOLVE]) {
        ((getrs_batch_fn *)f[SOLVE])(&d->trans, &d->n, &d->nrhs, w->a, &d->lda, &stride_a, w->ipiv,
                                     &d->n, w->b, &d->ldb, &stride_b, &w->count, w->info);
    }
}

/* Items are packed a few at a time, so that the copies stay in the cache. */
enum { PACKED_ITEMS = 32, MOST_PACKED = 32 };

typedef struct {
    any_fn *const *functions;
    const solve_work_t *work;
    int format, first, count;
    _Alignas(64) char a[PACKED_ITEMS * MOST_PACKED * MOST_PACKED * sizeof(double)];
    _Alignas(64) char b[PACKED_ITEMS * MOST_PACKED * MOST_PACKED * sizeof(double)];
} packed_t;

static void move_packed(packed_t *p, bool of_b, int direction) {
    const solve_work_t *w = p->work;
    const xd_solve_desc_t *d = &w->desc;
    const int rows = of_b ? *b_rows(d) : d->n;
    void *items[PACKED_ITEMS];
    for (int64_t i = 0; i < p->count; i++)
        items[i] = of_b ? w->b + (p->first + i) * w->stride_b * w->size
                        : w->a + (p->first + i) * w->stride_a * w->size;
    ((pack_fn *)p->functions[direction])(COLUMN_MAJOR, rows, of_b ? *b_cols(d) : d->n, items,
                                         of_b ? d->ldb : d->lda, of_b ? p->b : p->a, rows,
                                         p->format, p->count);
}

static void sweep_packed(packed_t *p, bool transposed) {
    const xd_solve_desc_t *d = &p->work->desc;
    const int side = LEFT + (d->side == 'R'), uplo = UPPER + (d->uplo == 'L'),
              trans = NO_TRANS + transposed, diag = NON_UNIT + (d->diag == 'U'), rows = *b_rows(d);
    any_fn *trsm = p->functions[COMPACT_TRSM];
    if (p->work->size == 8)
        ((compact_dtrsm_fn *)trsm)(COLUMN_MAJOR, side, uplo, trans, diag, rows, *b_cols(d), 1, p->a,
                                   d->n, p->b, rows, p->format, p->count);
    else
        ((compact_strsm_fn *)trsm)(COLUMN_MAJOR, side, uplo, trans, diag, rows, *b_cols(d), 1, p->a,
                                   d->n, p->b, rows, p->format, p->count);
}

static void run_compact(const solver_t *self, const solve_work_t *w) {
    static packed_t p;
    const xd_solve_desc_t *d = &w->desc;
    p.functions = self->functions, p.work = w;
    p.format = ((int (*)(void))self->functions[FORMAT])();
    for (p.first = 0; p.first < w->count; p.first += p.count) {
        p.count = w->count - p.first < PACKED_ITEMS ? w->count - p.first : PACKED_ITEMS;
        move_packed(&p, false, PACK);
        if (d->op == XD_SOLVE_POTRF || d->op == XD_SOLVE_POSV) {
            ((compact_potrf_fn *)self->functions[COMPACT_POTRF])(
                COLUMN_MAJOR, UPPER + (d->uplo == 'L'), d->n, p.a, d->n, w->info, p.format,
                p.count);
            move_packed(&p, false, UNPACK);
        }
        if (d->op == XD_SOLVE_POTRF)
            continue;
        move_packed(&p, true, PACK);
        sweep_packed(&p, d->op == XD_SOLVE_TRSM ? d->trans == 'T' : d->uplo == 'U');
        if (d->op != XD_SOLVE_TRSM)
            sweep_packed(&p, d->uplo == 'L');
        move_packed(&p, true, UNPACK);
    }
}

/* Adds the solver if the library has all of `names`. Each may be NULL, and a '?' in it stands for
 * the letter of the type. */
static bool add_named(solvers_t *solvers, solver_t solver, const char *const names[5],
                      finder_fn *find, void *library, const solve_work_t *w) {
    for (int i = 0; i < COUNT(solver.functions); i++) {
        char symbol[48];
        if (!names[i])
            continue;
        snprintf(symbol, sizeof symbol, "%s", names[i]);
        if (strchr(symbol, '?'))
            symbol[strcspn(symbol, "?")] = w->size == 8 ? 'd' : 's';
        if (!(solver.functions[i] = find(library, symbol)))
            return false;
    }
    if (solvers->count == COUNT(solvers->solvers))
        die("too many contestants");
    solvers->solvers[solvers->count++] = solver;
    return true;
}

bool add_lapack(solvers_t *solvers, const char *name, finder_fn *find, void *library,
                const solve_work_t *work) {
    static const char *const names[][5] = {
        {"?potrf_"},       {NULL, "?potrs_"},      {NULL, NULL, "?posv_"}, {"?getrf_"},
        {NULL, "?getrs_"}, {NULL, NULL, "?gesv_"}, {"?getrf_", "?getri_"}, {NULL, "?trsm_"}};
    return add_named(solvers, (solver_t){name, .run = run_loop}, names[work->desc.op], find,
                     library, work);
}

static any_fn *find_in_peer(void *peer, const char *name) {
    return peer_function(*(peer_t *)peer, name);
}

/* MKL has no batch form of Cholesky on the CPU, and its compact LU does not pivot. */
void add_solve_peers(solvers_t *solvers, const solve_work_t *w, bool batched) {
    static const char *const halves[][5] = {{"?potrf_", "?potrs_"}, {"?getrf_", "?getrs_"}};
    static const char *const batches[][5] = {
        [XD_SOLVE_GETRF] = {"?getrf_batch_strided"},
        [XD_SOLVE_GETRS] = {NULL, "?getrs_batch_strided"},
        [XD_SOLVE_GESV] = {"?getrf_batch_strided", "?getrs_batch_strided"},
        [XD_SOLVE_INVERSE] = {"?getrf_batch_strided", "?getri_oop_batch_strided"},
        [XD_SOLVE_TRSM] = {NULL, "?trsm_batch_strided"}};
    static const char *const compact[5] = {"mkl_?gepack_compact", "mkl_?geunpack_compact",
                                           "mkl_get_format_compact", "mkl_?potrf_compact",
                                           "mkl_?trsm_compact"};
    const xd_solve_op_t op = w->desc.op;
    for (peer_t peer = MKL; peer <= OPENBLAS; peer++) {
        add_lapack(solvers, peer_name(peer), find_in_peer, &peer, w);
        if (op == XD_SOLVE_POSV || op == XD_SOLVE_GESV)
            add_named(solvers,
                      (solver_t){peer == MKL ? "MKL halves" : "OpenBLAS halves", .run = run_loop},
                      halves[op == XD_SOLVE_GESV], find_in_peer, &peer, w);
    }
    if (batched && op >= XD_SOLVE_GETRF)
        add_named(solvers, (solver_t){"MKL batch", .run = run_batch}, batches[op], find_in_peer,
                  &(peer_t){MKL}, w);
    if (batched && takes_uplo(op) && w->desc.n <= MOST_PACKED && w->desc.nrhs <= MOST_PACKED)
        add_named(solvers, (solver_t){"MKL compact", .run = run_compact}, compact, find_in_peer,
                  &(peer_t){MKL}, w);
}
