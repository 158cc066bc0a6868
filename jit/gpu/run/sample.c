#include "jit/gpu/run/sample.h"

#include "jit/gpu/gemm/sizes.h"
#include "jit/gpu/run/staging.h"
#include "registry/base/half.h"

#include <math.h>
#include <stdlib.h>

enum { MARGIN = 4096 };

double xd_sample_element(const xd_sample_t *sample, xd_operand_t operand, const void *data,
                         size_t index) {
    const xd_data_t type = xd_operand_type(&sample->config, operand);
    if (!xd_is_half(type))
        return xd_number_at(xd_type(type)->lane, data, (int64_t)index);
    const uint16_t half = ((const uint16_t *)data)[index];
    const uint32_t bits = type == XD_DATATYPE_F16 ? xd_from_f16(half) : xd_from_bf16(half);
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static void put(const xd_sample_t *sample, xd_operand_t operand, void *data, size_t index,
                double value) {
    const xd_data_t type = xd_operand_type(&sample->config, operand);
    if (!xd_is_half(type)) {
        xd_put_number(xd_type(type)->lane, data, (int64_t)index, value);
        return;
    }
    const uint32_t bits = (uint32_t)xd_scalar_bits(XD_DATATYPE_F32, value);
    ((uint16_t *)data)[index] = type == XD_DATATYPE_F16 ? xd_to_f16(bits) : xd_to_bf16(bits);
}

double xd_sample_random(uint64_t *state) {
    *state = *state * 0xd1342543de82ef95 + 1;
    return 1 + (double)((*state ^ *state >> 32) & (((uint64_t)1 << 52) - 1)) * 0x1p-52;
}

typedef enum { FILL, SCALE, SPREAD } change_t;

/* The factor of xd_sample_spread for the element that is stored at (row, col). */
static double spread_factor(const xd_gemm_shape_t *s, xd_operand_t operand, size_t row,
                            size_t col) {
    const bool along_k = operand == XD_OPERAND_A ? s->transa != 'N' : s->transb == 'N';
    const int exponent = 15 * ((int)((along_k ? row : col) % 5) - 2);
    return ldexp(1, operand == XD_OPERAND_A ? exponent : -exponent);
}

/* Changes each number of an operand's matrices. `state` is for FILL, and `factor` for SCALE. */
static void change_blocks(xd_sample_t *sample, xd_operand_t operand, change_t change,
                          uint64_t *state, double factor) {
    const xd_gemm_shape_t *shape = &sample->config.shape;
    const xd_storage_t x = xd_shape_storage(shape, operand);
    const size_t parts = (size_t)xd_type(shape->datatype)->parts;
    for (int64_t item = 0; item < sample->count; item++) {
        char *block =
            sample->data[operand] + sample->first[operand] + (size_t)item * sample->step[operand];
        for (size_t col = 0; col < (size_t)x.cols; col++)
            for (size_t i = 0; i < parts * (size_t)x.rows; i++) {
                const size_t at = parts * col * (size_t)x.ld + i;
                if (change == SPREAD)
                    factor = spread_factor(shape, operand, i / parts, col);
                put(sample, operand, block, at,
                    change == FILL ? xd_sample_random(state) / (i & (parts - 1) ? 4 : 1)
                                   : factor * xd_sample_element(sample, operand, block, at));
            }
    }
}

void xd_sample_scale(xd_sample_t *sample, xd_operand_t operand, double factor) {
    change_blocks(sample, operand, SCALE, NULL, factor);
}

void xd_sample_spread(xd_sample_t *sample) {
    change_blocks(sample, XD_OPERAND_A, SPREAD, NULL, 1);
    change_blocks(sample, XD_OPERAND_B, SPREAD, NULL, 1);
}

/* A bias is about a tenth of a sum. One bound of a clamp lies amid the results, and the other is
 * 0. */
void xd_sample_scale_epilogue(xd_sample_t *sample, double factor) {
    const xd_epilogue_kind_t kind = xd_config_chain(&sample->config)->options.epilogue;
    const xd_type_t *type = xd_type(sample->config.shape.datatype);
    const double sum = 2.25 * factor * (double)xd_max(1, sample->config.shape.k);
    const double typical = kind.bias == XD_BIAS_NONE ? sum : 1.1 * sum;
    uint64_t state = 3;
    for (size_t i = 0; i < xd_bias_bytes(&sample->config) / (size_t)xd_type_size(type->lane); i++)
        xd_put_number(type->lane, sample->bias, (int64_t)i, sum / 15 * xd_sample_random(&state));
    const xd_gemm_desc_t desc = {.epilogue = {kind.bias, kind.activation, sample->bias,
                                              .slope = 0.3, .low = fmin(0, typical),
                                              .high = fmax(0, typical)},
                                 .alpha_imaginary = kind.imaginary_alpha ? 0.2 : 0,
                                 .beta_imaginary = kind.imaginary_beta ? 0.3 : 0};
    xd_set_epilogue_values(&sample->config, &desc);
}

bool xd_sample_create(xd_sample_t *sample, xd_gemm_config_t config, int64_t count, bool skewed,
                      xd_reason_t *reason) {
    const size_t parts = (size_t)xd_type(config.shape.datatype)->parts;
    uint64_t state = 1 + skewed;
    *sample = (xd_sample_t){.config = config, .count = count};
    for (xd_operand_t x = 0; x < XD_OPERANDS; x++) {
        const size_t size = (size_t)xd_element_size(&config, x);
        sample->first[x] = MARGIN + skewed * size;
        sample->step[x] = ((size_t)xd_shape_extent(&config.shape, x) + skewed) * size;
        sample->bytes[x] = sample->first[x] + (size_t)count * sample->step[x] + MARGIN;
        if (!(sample->data[x] = malloc(sample->bytes[x])))
            return xd_give_up(reason, XD_ERROR_MEMORY, "out of memory for the probe's operands");
        for (size_t i = 0; i < sample->bytes[x] / size * parts; i++)
            put(sample, x, sample->data[x], i, x == XD_OPERAND_C ? -1 : NAN);
        change_blocks(sample, x, FILL, &state, 1);
    }
    const size_t bias = xd_bias_bytes(&config);
    if (bias && !(sample->bias = malloc(bias)))
        return xd_give_up(reason, XD_ERROR_MEMORY, "out of memory for the probe's bias");
    xd_sample_scale_epilogue(sample, 1);
    return true;
}

void xd_sample_free(xd_sample_t *sample) {
    for (xd_operand_t x = 0; x < XD_OPERANDS; x++)
        free(sample->data[x]);
    free(sample->bias);
}

xd_batch_t xd_sample_batch(const xd_sample_t *sample, const xd_lease_t *lease, int64_t count) {
    xd_batch_t batch = {.config = lease ? &sample->uploaded : &sample->config,
                        .form = XD_BATCH_STRIDES,
                        .count = count};
    for (xd_operand_t x = 0; x < XD_OPERANDS; x++) {
        batch.source[x].base =
            (lease ? lease->buffers[x].address : (uintptr_t)sample->data[x]) + sample->first[x];
        batch.source[x].step = (int64_t)sample->step[x];
    }
    return batch;
}

bool xd_sample_upload(xd_sample_t *sample, xd_lease_t *lease) {
    for (int x = 0; x < XD_OPERANDS; x++)
        if (!xd_lease_reserve(lease, x, sample->bytes[x]) ||
            !xd_upload(lease, lease->buffers[x].address, sample->data[x], sample->bytes[x]) ||
            !xd_flush(lease))
            return false;
    sample->uploaded = sample->config;
    return xd_stage_bias(&sample->config, &sample->uploaded, lease);
}

void xd_run_on_cpu(const xd_batch_t *batch) {
    if (batch->count > 0)
        xd_run_items(xd_config_cpu_kernel(batch->config), batch, 0, batch->count, 0);
}
