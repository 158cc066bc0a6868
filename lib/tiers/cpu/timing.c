#include "lib/tiers/cpu/timing.h"

#include "registry/base/clock.h"

#include <math.h>
#include <stdlib.h>
#include <sys/mman.h>

enum {
    MOST_COST = 1000000,    /* nanoseconds of one call, by xd_product_cost */
    MOST_EXTENT = 64 << 20, /* bytes of address space for an operand */
    MOST_COLUMNS = 4096,    /* of an operand whose columns each take a page of memory */
    PAGE = 4096,
    /* Short turns in many rounds put whatever else the machine does on all kernels alike. */
    TURN_NS = 15000,
    MOST_ROUNDS = 40,
    LEAST_ROUNDS = 7,
    WARM_UP_NS = 4000000,
    KERNEL_NS = 1000000, /* of all the rounds of one kernel, unless that leaves too few */
    MALLOC_ALIGNMENT = 16,
    WIDEST_SUM = 16,          /* bytes */
    LARGE = 16 * PAGE,        /* an operand that malloc would give pages of its own */
    CROWDED_LARGE = 2 * PAGE, /* the same for a crowded one, which is a block of a larger matrix */
    SHIFT = 21 * XD_CACHE_LINE, /* a third of a page */
};

/* A config of the problem, with a slot of its own, and operands for it. */
typedef struct {
    xd_slot_t slot;
    xd_gemm_config_t config;
    char *memory;
    size_t size;
    char *layouts[2][XD_OPERANDS];
    int layout_count;
} trial_t;

static xd_gemm_config_t config_of(const xd_request_t *request, xd_slot_t *slot) {
    return xd_config(&request->problem.gemm.shape, NULL, request->chain, slot);
}

static int64_t extent_of(const xd_gemm_config_t *config, xd_operand_t operand) {
    return xd_shape_extent(&config->shape, operand) * xd_element_size(config, operand);
}

bool xd_can_time(const xd_request_t *request) {
    const xd_product_t *product = &request->problem.gemm.product;
    const xd_gemm_config_t config = config_of(request, NULL);
    bool fits = product->m > 0 && product->k > 0 && xd_product_cost(product) <= MOST_COST;
    for (xd_operand_t x = 0; x < XD_OPERANDS && fits; x++)
        fits = extent_of(&config, x) <= MOST_EXTENT &&
               (xd_shape_storage(&config.shape, x).cols <= MOST_COLUMNS ||
                extent_of(&config, x) <= (int64_t)MOST_COLUMNS * PAGE);
    return fits;
}

static void map_nothing(void *element, int row, int col, void *context) {
    (void)element, (void)row, (void)col, (void)context;
}

/* Pages that are only read would all be the same page, and so always in the cache. */
static void write_zeros(const xd_gemm_config_t *config, xd_operand_t operand, char *data) {
    const xd_storage_t s = xd_shape_storage(&config->shape, operand);
    const int64_t size = xd_element_size(config, operand);
    for (int64_t j = 0; j < s.cols; j++)
        memset(data + j * s.ld * size, 0, (size_t)(s.rows * size));
}

static bool has_own_pages(const trial_t *trial, xd_operand_t operand) {
    const bool crowded = xd_is_crowded(&trial->slot.request.problem.gemm.product);
    return extent_of(&trial->config, operand) >= (crowded ? CROWDED_LARGE : LARGE);
}

/* How far an operand lies from its place in the first layout, in the second. `large` counts the
 * large operands before it. A plan that wins in one layout can take twice as long in the other. */
static int64_t shift_of(const trial_t *trial, xd_operand_t operand, int large) {
    const xd_gemm_config_t *config = &trial->config;
    /* In other sets of the caches, as blocks of larger matrices may be. */
    if (xd_is_crowded(&trial->slot.request.problem.gemm.product))
        return has_own_pages(trial, operand) ? (int64_t)SHIFT * large : 0;
    /* With columns of C that straddle cache lines, where they did not before. */
    const int64_t stride = (int64_t)config->shape.ldc * xd_element_size(config, XD_OPERAND_C);
    return stride % XD_CACHE_LINE == 0 ? MALLOC_ALIGNMENT : 0;
}

/* The memory holds the epilogue's biases and scales, and then the operands. In the first layout,
 * small ones lie side by side, and large ones each at the start of a page, where they compete for
 * the same sets of the caches. */
static bool begin_trial(trial_t *trial, const xd_request_t *request) {
    trial->slot = (xd_slot_t){.request = *request};
    trial->config = config_of(request, &trial->slot);
    const xd_gemm_shape_t *shape = &trial->config.shape;
    int64_t starts[XD_OPERANDS], shifts[XD_OPERANDS], end = xd_max(shape->m, shape->n) * WIDEST_SUM;
    int large = 0;
    trial->layout_count = 1;
    for (xd_operand_t x = 0; x < XD_OPERANDS; x++) {
        const int64_t extent = extent_of(&trial->config, x);
        starts[x] = xd_round_up(end, has_own_pages(trial, x) ? PAGE : XD_CACHE_LINE);
        shifts[x] = shift_of(trial, x, large);
        large += has_own_pages(trial, x);
        if (shifts[x] > 0)
            trial->layout_count = 2;
        end = starts[x] + shifts[x] + extent;
    }
    trial->size = (size_t)end;
    trial->memory =
        mmap(NULL, trial->size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (trial->memory == MAP_FAILED)
        return false;
    for (int layout = 0; layout < trial->layout_count; layout++)
        for (xd_operand_t x = 0; x < XD_OPERANDS; x++) {
            trial->layouts[layout][x] = trial->memory + starts[x] + layout * shifts[x];
            write_zeros(&trial->config, x, trial->layouts[layout][x]);
        }
    xd_config_state(&trial->config)->values = (xd_epilogue_values_t){
        .bias = trial->memory, .map = map_nothing, .scale = (const void *)trial->memory};
    return true;
}

static double time_calls(trial_t *trial, int layout, const xd_kernel_t *kernel, int calls) {
    char *const *x = trial->layouts[layout];
    trial->slot.kernel = kernel;
    xd_call_fn *call = xd_serial_entry(kernel);
    const int64_t start = xd_now_ns();
    for (int i = 0; i < calls; i++)
        call(&trial->config, x[0], x[1], x[2]);
    return (double)xd_max(1, xd_now_ns() - start) / calls;
}

static int compare_doubles(const void *x, const void *y) {
    return (*(const double *)x > *(const double *)y) - (*(const double *)x < *(const double *)y);
}

/* Sorts `values`. */
static double median(double values[], int count) {
    qsort(values, (size_t)count, sizeof *values, compare_doubles);
    return values[count / 2];
}

/* Adds each kernel's part of the mean over the layouts to `nanoseconds`. A core's speed changes as
 * a neighbour comes and goes, so each kernel is judged by its share of a round. All rounds count:
 * where a neighbour is usual, the kernel with fewer instructions is the better one. */
static void time_layout(trial_t *trial, int layout, const xd_kernel_t *const kernels[], int count,
                        float nanoseconds[]) {
    const double estimate = xd_product_cost(&trial->slot.request.problem.gemm.product);
    const int calls = (int)ceil(TURN_NS / estimate);
    const int round_count =
        (int)fmax(LEAST_ROUNDS, fmin(MOST_ROUNDS, KERNEL_NS / estimate) / trial->layout_count);
    double shares[XD_MOST_TIMED][MOST_ROUNDS], totals[MOST_ROUNDS] = {0};
    for (int round = 0; round < round_count; round++) {
        for (int i = 0; i < count; i++) {
            time_calls(trial, layout, kernels[i], calls / 4 + 1); /* trains the branch predictor */
            totals[round] += shares[i][round] = time_calls(trial, layout, kernels[i], calls);
        }
        for (int i = 0; i < count; i++)
            shares[i][round] /= totals[round];
    }
    const double total = median(totals, round_count) / trial->layout_count;
    for (int i = 0; i < count; i++)
        nanoseconds[i] += (float)(median(shares[i], round_count) * total);
}

/* A core runs multiply-adds at its full rate only after a few milliseconds of them, and ranks
 * kernels differently until then. */
bool xd_time_kernels(const xd_request_t *request, const xd_kernel_t *const kernels[], int count,
                     float nanoseconds[], xd_reason_t *reason) {
    trial_t trial;
    if (!begin_trial(&trial, request))
        return xd_decline(reason, "out of memory");
    const int calls = (int)ceil(TURN_NS / xd_product_cost(&request->problem.gemm.product));
    for (const int64_t start = xd_now_ns(); xd_now_ns() - start < WARM_UP_NS;)
        time_calls(&trial, 0, kernels[0], calls);
    memset(nanoseconds, 0, (size_t)count * sizeof *nanoseconds);
    for (int layout = 0; layout < trial.layout_count; layout++)
        time_layout(&trial, layout, kernels, count, nanoseconds);
    munmap(trial.memory, trial.size);
    return true;
}
