#include "jit/gpu/bound/probe.h"

#include "jit/gpu/run/sample.h"

#include <math.h>
#include <stdlib.h>

enum { WIDTH = 13, MOST_LANES = XD_DOT_BYTES / sizeof(float) };

static const double alpha = 0.75, beta = -1.25;

/* X or Y within the probe's one buffer. All numbers count elements. */
typedef struct {
    int64_t first, ld, stride;
    xd_strides_t strides;
} side_t;

/* Each line and each item is followed by an element that belongs to no matrix. */
static side_t lay_out(int64_t first, int rows, bool by_columns) {
    const int64_t ld = (by_columns ? rows : WIDTH) + (int64_t)1;
    return (side_t){first, ld, ld * (by_columns ? WIDTH : rows) + 1,
                    by_columns ? (xd_strides_t){1, ld} : (xd_strides_t){ld, 1}};
}

static int64_t column_of(const side_t *side, int64_t column) {
    return side->first + column / WIDTH * side->stride + column % WIDTH * side->strides.col;
}

static double fused(xd_data_t type, double x, double y, double z) {
    return type == XD_DATATYPE_F64 ? fma(x, y, z) : fmaf((float)x, (float)y, (float)z);
}

/* Adds alpha times a row of S times a column of X to c. */
static double updated(const xd_rows_t *rows, int row, const void *data, int64_t x, int64_t step,
                      double c) {
    const xd_data_t type = rows->table->type;
    const xd_order_t order = rows->table->order;
    const int64_t end = rows->starts[row + 1];
    for (int64_t i = rows->starts[row]; i < end;) {
        double sums[MOST_LANES] = {0};
        for (const int block = rows->cols[i] / order.kc;
             i < end && rows->cols[i] / order.kc == block; i++) {
            double *sum = &sums[rows->cols[i] % order.lanes];
            *sum = fused(type, xd_number_at(type, rows->values, i),
                         xd_number_at(type, data, x + rows->cols[i] * step), *sum);
        }
        for (int half = order.lanes / 2; half > 0; half /= 2)
            for (int lane = 0; lane < half; lane++)
                sums[lane] = fused(type, 1, sums[lane], sums[lane + half]);
        c = fused(type, alpha, sums[0], c);
    }
    return c;
}

static double activated(xd_data_t type, int activation, const double pair[2], double x) {
    switch (activation) {
    case XD_ACTIVATION_RELU: return x > 0 ? x : 0;
    case XD_ACTIVATION_LEAKY_RELU: return x > 0 ? x : fused(type, pair[0], x, 0);
    case XD_ACTIVATION_CLAMP: return x > pair[0] ? fmin(x, pair[1]) : pair[0];
    default: return x;
    }
}

/* The bias follows the last Y. */
static void run_on_cpu(const xd_rows_t *rows, const xd_gpu_plan_t *plan,
                       const xd_operator_batch_t *batch, const side_t *x, const side_t *y,
                       void *data) {
    const xd_data_t type = rows->table->type;
    const int bias = plan->constant[XD_GPU_BIAS], activation = plan->constant[XD_GPU_ACTIVATION];
    const int64_t biases = y->first + batch->count * y->stride;
    for (int64_t column = 0; column < batch->count * WIDTH; column++)
        for (int row = 0; row < rows->table->rows; row++) {
            const int64_t at = column_of(y, column) + row * y->strides.row;
            double c = fused(type, batch->beta, xd_number_at(type, data, at), 0);
            c = updated(rows, row, data, column_of(x, column), x->strides.row, c);
            const int64_t index = biases + (bias == XD_BIAS_BY_ROW ? row : column % WIDTH);
            c = bias == XD_BIAS_NONE ? c : fused(type, 1, c, xd_number_at(type, data, index));
            xd_put_number(type, data, at, activated(type, activation, batch->pair, c));
        }
}

/* S itself may hold infinities and NaNs. */
static bool agrees(xd_data_t type, const void *cpu, const void *gpu, int64_t count) {
    for (int64_t i = 0; i < count; i++) {
        const double expected = xd_number_at(type, cpu, i), got = xd_number_at(type, gpu, i);
        if (isnan(expected) ? !isnan(got) : got != expected)
            return false;
    }
    return true;
}

bool xd_probe_operator(const xd_operator_plan_t *plan, const xd_rows_t *rows,
                       const xd_specialised_t *kernel, xd_lease_t *lease) {
    const xd_sparse_t *s = rows->table;
    const int64_t count = kernel->per_block / WIDTH + 1;
    const side_t x = lay_out(0, s->cols, plan->x_by_columns),
                 y = lay_out(count * x.stride, s->rows, plan->y_by_columns);
    const int64_t biases = y.first + count * y.stride, elements = biases + s->rows + WIDTH;
    const size_t size = (size_t)xd_type_size(s->type), bytes = (size_t)elements * size;
    if (!xd_lease_reserve(lease, XD_OPERAND_C, bytes))
        return false;
    void *data = calloc(1, bytes);
    if (!data)
        return xd_give_up(lease->reason, XD_ERROR_MEMORY, "out of memory for the probe's operands");
    uint64_t state = 1;
    for (int64_t i = 0; i < elements; i++)
        xd_put_number(s->type, data, i, xd_sample_random(&state) / 3 - 0.5);
    const xd_address_t at = lease->buffers[XD_OPERAND_C].address;
    const xd_operator_batch_t batch = {.x = {at, x.ld, x.stride},
                                       .y = {at + (size_t)y.first * size, y.ld, y.stride},
                                       .width = WIDTH,
                                       .count = count,
                                       .alpha = alpha,
                                       .beta = plan->reads_y ? beta : 0,
                                       .bias = at + (size_t)biases * size,
                                       .pair = {-0.125, 0x1p60}};
    const void *result = xd_upload(lease, at, data, bytes) && xd_flush(lease) &&
                                 xd_launch_operator(kernel, &lease->queue, &batch, lease->reason)
                             ? xd_download(lease, at, bytes)
                             : NULL;
    run_on_cpu(rows, &kernel->plan, &batch, &x, &y, data);
    const bool ok = result && (agrees(s->type, data, result, elements) ||
                               xd_decline(lease->reason, "the probe did not get the CPU's bits"));
    free(data);
    return ok;
}
