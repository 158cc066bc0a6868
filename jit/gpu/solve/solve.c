#include "jit/gpu/solve/solve.h"

#include "jit/gpu/device/process.h"
#include "jit/gpu/solve/probe.h"

/* Two warps. More would not fit the static shared memory with n = 32 in f64, and 32 such blocks
 * still fill a multiprocessor. */
enum { THREADS = 64 };

enum { TRANSPOSED = 1, BACKWARD = 2, UNIT = 4 };

static int team_lanes(const xd_solve_problem_t *p) {
    int lanes = 1;
    while (lanes < p->n)
        lanes *= 2;
    return lanes;
}

/* A sweep across the lanes makes about 4 n accesses to shared memory and shuffles for each
 * right-hand side. One in registers makes n * n / 2 for as many as the team has lanes. */
static bool has_many_sides(const xd_solve_problem_t *p) {
    return p->steps.inverts || p->nrhs > xd_max(1, p->n / 8);
}

/* The kernel keeps an upper triangle transposed. */
static int sweep_flags(const xd_solve_steps_t *steps, int index) {
    const xd_sweep_t sweep = steps->sweeps[index];
    return (sweep.transposed != (steps->part == XD_PART_UPPER) ? TRANSPOSED : 0) |
           (sweep.backward ? BACKWARD : 0) | (sweep.unit ? UNIT : 0);
}

static bool generate(void *context, xd_specialised_t *kernel, FILE *source, xd_reason_t *reason) {
    const xd_solve_problem_t *p = &((const xd_request_t *)context)->problem.solve;
    const xd_solve_steps_t *s = &p->steps;
    (void)reason;
    kernel->plan.threads = THREADS;
    kernel->per_block = THREADS / team_lanes(p);
    fprintf(source, "const int NO_FACTOR = %d, CHOLESKY = %d, LU = %d, FACTOR = %d;\n",
            XD_FACTOR_NONE, XD_FACTOR_CHOLESKY, XD_FACTOR_LU, (int)s->factor);
    fprintf(source, "const int ALL = %d, LOWER = %d, UPPER = %d, PART = %d;\n", XD_PART_ALL,
            XD_PART_LOWER, XD_PART_UPPER, (int)s->part);
    fprintf(source, "const int NO_SWAPS = %d, SWAPS_BEFORE = %d, SWAPS_AFTER = %d, SWAPS = %d;\n",
            XD_SWAPS_NONE, XD_SWAPS_BEFORE, XD_SWAPS_AFTER, (int)s->swaps);
    fprintf(source, "const int TRANSPOSED = %d, BACKWARD = %d, UNIT = %d;\n", TRANSPOSED, BACKWARD,
            UNIT);
    fprintf(source, "const int SWEEPS = %d, FIRST_SWEEP = %d, SECOND_SWEEP = %d;\n", s->sweep_count,
            sweep_flags(s, 0), sweep_flags(s, 1));
    fprintf(source, "const int N = %d, TEAM_LANES = %d;\n", p->n, team_lanes(p));
    fprintf(source, "const bool HAS_DIAGONAL = %d, BY_ROWS = %d, INVERTS = %d, MANY_SIDES = %d;\n",
            xd_solve_has_diagonal(s), s->by_rows, s->inverts, has_many_sides(p));
    return true;
}

static bool probe(void *context, xd_specialised_t *kernel, xd_lease_t *lease) {
    const xd_request_t *request = context;
    return xd_probe_solve(request, team_lanes(&request->problem.solve) + 1, kernel, lease);
}

static xd_specialiser_t specialiser(const xd_request_t *request) {
    return (xd_specialiser_t){"cuda/solve.cu", request->problem.solve.type, generate, probe,
                              (void *)request};
}

bool xd_gpu_accept_solve(const xd_request_t *request, xd_reason_t *reason) {
    const xd_solve_problem_t *p = &request->problem.solve;
    if (p->n > XD_SOLVE_LEAF)
        return xd_decline(reason, "n is %d, but a solve on a device takes at most %d", p->n,
                          XD_SOLVE_LEAF);
    if (xd_solve_is_empty(p))
        return xd_decline(reason, "there is nothing to solve");
    xd_watch_for_exit();
    return true;
}

bool xd_gpu_build_solve(const xd_request_t *request, xd_kernel_t *kernel, xd_reason_t *reason) {
    const xd_specialiser_t how = specialiser(request);
    return xd_specialised_build(&how, kernel, reason);
}

bool xd_gpu_describe_solve(const xd_tier_t *tier, const xd_request_t *request, FILE *out,
                           xd_reason_t *reason) {
    const xd_solve_problem_t *p = &request->problem.solve;
    (void)tier, (void)reason;
    fprintf(out, "%s: %d lanes for each item, %d items to a block of %d threads",
            xd_specialised_tier(p->type), team_lanes(p), THREADS / team_lanes(p), THREADS);
    if (p->steps.sweep_count > 0)
        fprintf(out, "; each lane has %s right-hand side",
                has_many_sides(p) ? "a whole" : "one element of a");
    return true;
}

bool xd_gpu_list_solve(const xd_tier_t *tier, const xd_request_t *request, xd_listing_t listing,
                       char **code, xd_reason_t *reason) {
    const xd_specialiser_t how = specialiser(request);
    (void)listing;
    return xd_specialised_list(&how, tier->context, code, reason);
}

/* An array of a call: `count` blocks of `extent` elements, `stride` elements apart. */
typedef struct {
    const char *name;
    xd_address_t first; /* 0 for an array that is not used */
    int size;           /* of an element */
    int64_t extent, stride, count;
} array_t;

static bool check_array(const xd_device_t *device, const array_t *array, xd_reason_t *reason) {
    int64_t lowest, end;
    xd_reason_t cause;
    if (!array->first)
        return true;
    if (!xd_reach_of_items(array->count, array->stride, array->extent, array->size, &lowest,
                           &end)) {
        xd_give_up(&cause, XD_ERROR_ARGUMENT, "its extent overflows");
    } else {
        const xd_address_range_t span = {array->first + (uint64_t)lowest,
                                         array->first + (uint64_t)end};
        if (xd_device_holds_elements(device, span, array->size, &(xd_address_range_t){0, 0},
                                     &cause))
            return true;
    }
    return xd_give_up(reason, cause.status, "%s is %p: %s", array->name, xd_pointer(array->first),
                      cause.text);
}

static int64_t extent_of(int rows, int cols, int ld) {
    return (cols - 1) * (int64_t)ld + rows;
}

static bool check_arrays(const xd_device_t *device, const xd_resident_solves_t *batch,
                         xd_reason_t *reason) {
    const xd_solve_problem_t *p = batch->problem;
    const int size = xd_solve_element_size(p);
    const int64_t of_b =
        p->steps.by_rows ? extent_of(p->nrhs, p->n, p->ldb) : extent_of(p->n, p->nrhs, p->ldb);
    const array_t arrays[] = {
        {"a", batch->a, size, extent_of(p->n, p->n, p->lda), batch->stride_a, batch->count},
        {"ipiv", batch->ipiv, sizeof(int), p->n, batch->stride_a ? p->n : 0, batch->count},
        {"b", batch->b, size, of_b, batch->stride_b, batch->count},
        {"info", batch->info, sizeof(int), 1, 1, batch->count}};
    for (size_t i = 0; i < XD_COUNT(arrays); i++)
        if (!check_array(device, &arrays[i], reason))
            return false;
    return true;
}

bool xd_gpu_run_solves(xd_device_t *device, const xd_kernel_t *kernel,
                       const xd_resident_solves_t *batch, xd_reason_t *reason) {
    xd_device_scope_t scope;
    if (!xd_device_open(device, reason) || !xd_device_enter(device, &scope, reason))
        return false;
    xd_queue_t queue = {.stream = xd_thread_stream};
    const xd_address_range_t info = {batch->info,
                                     batch->info + (uint64_t)batch->count * sizeof(int)};
    const bool ok = check_arrays(device, batch, reason) && xd_check_stream(device, reason) &&
                    (kernel ? xd_launch_solves(kernel->state, &queue, batch, reason)
                            : !batch->info || device->operations->fill(&queue, info, reason));
    xd_device_leave(&scope);
    return ok;
}
