/* The loops of xd.solve, xd.inv and xd.cholesky. Each copies a run of items into
 * buffers of f64, works on them in place, and copies the results out. As in NumPy, f32 is thus
 * computed in f64, and A is pivoted by rows whatever its layout. */
#include "lib/python/extension.h"

#include "lib/python/view.h"

/* A run should stay in the first-level cache, but has at least enough items to fill the lanes of
 * the kernels for groups, which take orders up to GROUPED_ORDER. */
enum { RUN_BYTES = 16 << 10, LANES = 16, GROUPED_ORDER = 32 };

typedef struct {
    xd_solve_op_t op;
    int64_t count;
    xd_view_t a, b, result; /* only GESV has a `b` with columns */
    const char *failure;    /* NumPy's message for an item that cannot be factored */
} job_t;

typedef struct {
    int64_t items;
    xd_view_t a, b; /* `a.data` owns the memory */
    int *ipiv, *info;
} buffers_t;

/* Whether the buffer holds A by rows. POTRF can work on either triangle, and so takes the layout of
 * the result, which then leaves the buffer as one run of bytes. */
static bool is_by_rows(const job_t *job) {
    return job->op == XD_SOLVE_POTRF && job->result.column_step < job->result.row_step;
}

/* The buffers start as zeros. POTRF never writes the other triangle, which so stays clear. */
static bool allocate(buffers_t *buffers, const job_t *job) {
    const int64_t n = job->a.rows, nrhs = job->b.columns,
                  bytes = (int64_t)sizeof(double) * n * (n + nrhs),
                  fitting = n <= GROUPED_ORDER && bytes <= RUN_BYTES
                                ? Py_MAX(1, RUN_BYTES / bytes / LANES) * LANES
                                : 1,
                  items = Py_MIN(job->count, fitting);
    char *memory = PyMem_RawCalloc((size_t)items, (size_t)bytes + sizeof(int) * (size_t)(n + 1));
    if (!memory)
        return false;
    buffers->items = items;
    buffers->a = xd_dense_view(memory, XD_DATATYPE_F64, n, n);
    buffers->b = xd_dense_view(memory + items * buffers->a.item_step, XD_DATATYPE_F64, n, nrhs);
    buffers->info = (int *)(memory + items * bytes);
    buffers->ipiv = buffers->info + items;
    return true;
}

/* Runs `count` items from `first` on. Returns false once it has set an exception. */
static bool run_items(const job_t *job, const xd_solve_config_t *config, const buffers_t *buffers,
                      int64_t first, int64_t count) {
    const xd_view_t a = is_by_rows(job) ? xd_transposed_view(buffers->a) : buffers->a,
                    b = buffers->b;
    xd_copy_view(a, xd_view_from(job->a, first), count, job->op == XD_SOLVE_POTRF);
    if (b.columns > 0)
        xd_copy_view(b, xd_view_from(job->b, first), count, false);
    const xd_status_t status =
        count == 1 ? xd_solve_call(config, a.data, buffers->ipiv, b.data, buffers->info)
                   : xd_solve_strided(a.data, a.rows * a.columns, buffers->ipiv, b.data,
                                      b.rows * b.columns, buffers->info, count, config);
    if (status != XD_OK) {
        xd_python_fail(status);
        return false;
    }
    int failed = 0;
    for (int64_t i = 0; i < count; i++)
        failed |= buffers->info[i];
    if (failed) {
        xd_python_fail_in_linalg(job->failure);
        return false;
    }
    xd_copy_view(xd_view_from(job->result, first), job->op == XD_SOLVE_GESV ? b : a, count, false);
    return true;
}

static bool run_job(const job_t *job) {
    if (job->count == 0 || job->a.rows == 0)
        return true;
    /* No machine has the memory for a larger A, and its bytes would overflow. */
    const int64_t max_order = 1 << 28;
    buffers_t buffers;
    if (job->a.rows > max_order || !allocate(&buffers, job)) {
        xd_python_fail(XD_ERROR_MEMORY);
        return false;
    }
    const int n = (int)job->a.rows;
    const xd_solve_desc_t desc = {
        sizeof desc,         job->op,  XD_DATATYPE_F64, n,
        (int)job->b.columns, .lda = n, .ldb = n,        .uplo = is_by_rows(job) ? 'U' : 'L'};
    const xd_solve_config_t *config = xd_solve_dispatch(&desc, NULL);
    bool ok = config != NULL;
    if (!ok)
        xd_python_fail(XD_ERROR_UNAVAILABLE);
    for (int64_t first = 0; first < job->count && ok; first += buffers.items)
        ok = run_items(job, config, &buffers, first, Py_MIN(buffers.items, job->count - first));
    PyMem_RawFree(buffers.a.data);
    /* NumPy would warn of these, though not in its own linalg. Clearing is slower than testing. */
    if (fetestexcept(XD_NOTICED_EXCEPTIONS))
        feclearexcept(XD_NOTICED_EXCEPTIONS);
    return ok;
}

void xd_solve_loop(char **args, const npy_intp *sizes, const npy_intp *steps, void *data) {
    const xd_data_t type = *(const xd_data_t *)data;
    const int64_t n = sizes[1], nrhs = sizes[2];
    /* Many right-hand sides go in pieces, which bounds both nrhs and the buffer. Each piece factors
     * A again, which is little beside solving for 16 n columns. */
    const int64_t piece = Py_MAX(1 << 14, 16 * Py_MIN(n, 1 << 24));
    bool ok = true;
    for (int64_t j = 0; j < nrhs && ok; j += piece) {
        const int64_t columns = Py_MIN(piece, nrhs - j);
        ok = run_job(
            &(job_t){XD_SOLVE_GESV,
                     sizes[0],
                     {args[0], type, n, n, steps[0], steps[3], steps[4]},
                     {args[1] + j * steps[6], type, n, columns, steps[1], steps[5], steps[6]},
                     {args[2] + j * steps[8], type, n, columns, steps[2], steps[7], steps[8]},
                     "Singular matrix"});
    }
}

static void run_unary(xd_solve_op_t op, const char *failure, char *const *args,
                      const npy_intp *sizes, const npy_intp *steps, xd_data_t type) {
    const int64_t n = sizes[1];
    run_job(&(job_t){op, sizes[0], .a = {args[0], type, n, n, steps[0], steps[2], steps[3]},
                     .result = {args[1], type, n, n, steps[1], steps[4], steps[5]},
                     .failure = failure});
}

void xd_inv_loop(char **args, const npy_intp *sizes, const npy_intp *steps, void *data) {
    run_unary(XD_SOLVE_INVERSE, "Singular matrix", args, sizes, steps, *(const xd_data_t *)data);
}

void xd_cholesky_loop(char **args, const npy_intp *sizes, const npy_intp *steps, void *data) {
    run_unary(XD_SOLVE_POTRF, "Matrix is not positive definite", args, sizes, steps,
              *(const xd_data_t *)data);
}
