#include "jit/gpu/run/sample.h"

#include "registry/base/half.h"

#include <math.h>
#include <stdlib.h>

enum { MARGIN = 4096 };

double xd_sample_element(const xd_sample_t *sample, xd_operand_t operand, const void *data,
                         size_t index) {
    const xd_data_t type = xd_operand_type(&sample->config, operand);
    if (xd_is_plain(type))
        return xd_number_at(type, data, (int64_t)index);
    const uint16_t half = ((const uint16_t *)data)[index];
    const uint32_t bits = type == XD_DATATYPE_F16 ? xd_from_f16(half) : xd_from_bf16(half);
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static void put(const xd_sample_t *sample, xd_operand_t operand, void *data, size_t index,
                double value) {
    const xd_data_t type = xd_operand_type(&sample->config, operand);
    if (xd_is_plain(type)) {
        xd_put_number(type, data, (int64_t)index, value);
        return;
    }
    const uint32_t bits = (uint32_t)xd_scalar_bits(XD_DATATYPE_F32, value);
    ((uint16_t *)data)[index] = type == XD_DATATYPE_F16 ? xd_to_f16(bits) : xd_to_bf16(bits);
}

double xd_sample_random(uint64_t *state) {
    *state = *state * 0xd1342543de82ef95 + 1;
    return 1 + (double)((*state ^ *state >> 32) & (((uint64_t)1 << 52) - 1)) * 0x1p-52;
}

/* Fills an operand's matrices with random numbers or, if `state` is NULL, multiplies them by
 * `factor`. */
static void for_each_block(xd_sample_t *sample, xd_operand_t operand, uint64_t *state,
                           double factor) {
    const xd_storage_t x = xd_shape_storage(&sample->config.shape, operand);
    for (int64_t item = 0; item < sample->count; item++) {
        char *block =
            sample->data[operand] + sample->first[operand] + (size_t)item * sample->step[operand];
        for (size_t col = 0; col < (size_t)x.cols; col++)
            for (size_t at = col * (size_t)x.ld, end = at + (size_t)x.rows; at < end; at++)
                put(sample, operand, block, at,
                    state ? xd_sample_random(state)
                          : factor * xd_sample_element(sample, operand, block, at));
    }
}

void xd_sample_scale(xd_sample_t *sample, xd_operand_t operand, double factor) {
    for_each_block(sample, operand, NULL, factor);
}

bool xd_sample_create(xd_sample_t *sample, xd_gemm_config_t config, int64_t count, bool skewed,
                      xd_reason_t *reason) {
    uint64_t state = 1 + skewed;
    *sample = (xd_sample_t){.config = config, .count = count};
    for (xd_operand_t x = 0; x < XD_OPERANDS; x++) {
        const size_t size = (size_t)xd_element_size(&config, x);
        sample->first[x] = MARGIN + skewed * size;
        sample->step[x] = ((size_t)xd_shape_extent(&config.shape, x) + skewed) * size;
        sample->bytes[x] = sample->first[x] + (size_t)count * sample->step[x] + MARGIN;
        if (!(sample->data[x] = malloc(sample->bytes[x])))
            return xd_give_up(reason, XD_ERROR_MEMORY, "out of memory for the probe's operands");
        for (size_t i = 0; i < sample->bytes[x] / size; i++)
            put(sample, x, sample->data[x], i, x == XD_OPERAND_C ? -1 : NAN);
        for_each_block(sample, x, &state, 0);
    }
    return true;
}

void xd_sample_free(xd_sample_t *sample) {
    for (xd_operand_t x = 0; x < XD_OPERANDS; x++)
        free(sample->data[x]);
}

xd_batch_t xd_sample_batch(const xd_sample_t *sample, const xd_lease_t *lease, int64_t count) {
    xd_batch_t batch = {.config = &sample->config, .form = XD_BATCH_STRIDES, .count = count};
    for (xd_operand_t x = 0; x < XD_OPERANDS; x++) {
        batch.source[x].base =
            (lease ? lease->buffers[x].address : (uintptr_t)sample->data[x]) + sample->first[x];
        batch.source[x].step = (int64_t)sample->step[x];
    }
    return batch;
}

bool xd_sample_upload(const xd_sample_t *sample, xd_lease_t *lease) {
    for (int x = 0; x < XD_OPERANDS; x++)
        if (!xd_lease_reserve(lease, x, sample->bytes[x]) ||
            !xd_upload(lease, lease->buffers[x].address, sample->data[x], sample->bytes[x]) ||
            !xd_flush(lease))
            return false;
    return true;
}

void xd_run_on_cpu(const xd_batch_t *batch) {
    if (batch->count > 0)
        xd_run_items(xd_config_cpu_kernel(batch->config), batch, 0, batch->count, 0);
}
