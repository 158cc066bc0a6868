#include "jit/gpu/run/staging.h"

#include "jit/config.h"
#include "jit/gpu/gemm/sizes.h"

#include <stdlib.h>

static bool is_listed(const xd_staging_t *s) {
    return s->host->form != XD_BATCH_STRIDES;
}

/* Numbers the distinct blocks of a batch that is not strided. s->items holds those numbers until
 * stage_operand replaces them by device addresses. */
static bool survey_list(xd_staging_t *s) {
    const int64_t count = s->host->count;
    int64_t *runs = calloc((size_t)count, sizeof *runs), longest = 1;
    s->items = calloc((size_t)count, sizeof *s->items);
    bool ok = runs && s->items;
    for (xd_operand_t x = 0; x < XD_OPERANDS && ok; x++) {
        ok = xd_distinct_create(&s->listed[x], count);
        for (int64_t i = 0; i < count && ok; i++)
            s->items[i][x] =
                (xd_address_t)xd_distinct_add(&s->listed[x], xd_batch_address(s->host, x, i));
        s->blocks[x] = s->listed[x].count;
    }
    for (int64_t i = 0; i < count && ok; i++)
        longest = xd_max(longest, ++runs[s->items[i][XD_OPERAND_C]]);
    s->width = count / longest;
    free(runs);
    return ok;
}

bool xd_staging_survey(xd_staging_t *s, const xd_batch_t *host, xd_reason_t *reason) {
    *s = (xd_staging_t){.host = host, .config = *host->config};
    s->config.shape = xd_config_device_shape(host->config, true);
    if (is_listed(s))
        return survey_list(s) ||
               xd_give_up(reason, XD_ERROR_MEMORY, "out of memory for a batch's list of blocks");
    for (xd_operand_t x = 0; x < XD_OPERANDS; x++)
        s->blocks[x] = host->source[x].step ? host->count : 1;
    s->width = s->blocks[XD_OPERAND_C];
    return true;
}

void xd_staging_free(xd_staging_t *s) {
    for (xd_operand_t x = 0; x < XD_OPERANDS; x++)
        xd_distinct_free(&s->listed[x]);
    free((void *)s->items);
}

/* The layout of a block on the host: `count` runs of `bytes` contiguous bytes, `pitch` bytes
 * apart. */
typedef struct {
    size_t bytes, pitch;
    int count;
} runs_t;

static runs_t runs_of(const xd_staging_t *s, xd_operand_t operand) {
    const xd_gemm_shape_t shape = xd_config_device_shape(s->host->config, false);
    const xd_storage_t x = xd_shape_storage(&shape, operand);
    const size_t size = (size_t)xd_element_size(s->host->config, operand),
                 column = (size_t)x.rows * size;
    if (x.ld == x.rows || x.rows == 0 || x.cols == 0)
        return (runs_t){column * (size_t)x.cols, 0, 1};
    return (runs_t){column, (size_t)x.ld * size, x.cols};
}

/* The host's address of a run. `number` counts through the runs of all the operand's blocks. */
static void *host_run(const xd_staging_t *s, xd_operand_t operand, runs_t runs, int64_t number) {
    const int64_t block = number / runs.count;
    const uintptr_t start = is_listed(s) ? s->listed[operand].addresses[block]
                                         : xd_batch_address(s->host, operand, block);
    return xd_pointer(start + (size_t)(number % runs.count) * runs.pitch);
}

/* Allocating device memory takes about 0.1 ns a byte. C also needs a pinned buffer for its
 * download, at about 1 ns a byte. */
double xd_staging_allocation_time(const xd_staging_t *s) {
    double cost = 0;
    for (xd_operand_t x = 0; x < XD_OPERANDS; x++) {
        const runs_t runs = runs_of(s, x);
        const double bytes = (double)runs.bytes * runs.count * (double)s->blocks[x];
        cost += bytes <= XD_KEPT_BYTES ? 0 : x == XD_OPERAND_C ? 1.1 * bytes : 0.1 * bytes;
    }
    return cost;
}

static bool stage_operand(xd_staging_t *s, xd_lease_t *lease, xd_operand_t x) {
    const runs_t runs = runs_of(s, x);
    const size_t block = runs.bytes * (size_t)runs.count;
    size_t bytes;
    if (__builtin_mul_overflow(block, (size_t)s->blocks[x], &bytes))
        return xd_give_up(lease->reason, XD_ERROR_MEMORY, "the blocks of %s are too many to stage",
                          xd_operand_name(x));
    if (!xd_lease_reserve(lease, (int)x, bytes))
        return false;
    const xd_address_t base = lease->buffers[x].address;
    s->batch.source[x] = (xd_source_t){.base = base, .step = s->blocks[x] > 1 ? (int64_t)block : 0};
    if (is_listed(s)) {
        for (int64_t i = 0; i < s->host->count; i++)
            s->items[i][x] = base + s->items[i][x] * block;
        s->batch.source[x] =
            (xd_source_t){.list = (const char *)&s->items[0][x], .step = sizeof *s->items};
    }
    if (x == XD_OPERAND_C && xd_scalar_class(s->config.shape.beta) == XD_SCALAR_ZERO &&
        !xd_config_chain(&s->config)->options.epilogue.imaginary_beta)
        return true;
    for (int64_t i = 0; i < s->blocks[x] * runs.count; i++)
        if (!xd_upload(lease, base + (size_t)i * runs.bytes, host_run(s, x, runs, i), runs.bytes))
            return false;
    return true;
}

bool xd_stage_in(xd_staging_t *s, xd_lease_t *lease) {
    s->batch = (xd_batch_t){.config = &s->config,
                            .form = is_listed(s) ? XD_BATCH_POINTERS : XD_BATCH_STRIDES,
                            .count = s->host->count};
    for (xd_operand_t x = 0; x < XD_OPERANDS; x++)
        if (!stage_operand(s, lease, x) || !xd_flush(lease))
            return false;
    return xd_stage_bias(s->host->config, &s->config, lease);
}

bool xd_stage_bias(const xd_gemm_config_t *host, xd_gemm_config_t *staged, xd_lease_t *lease) {
    const size_t bytes = xd_bias_bytes(host);
    if (bytes == 0)
        return true;
    if (!xd_lease_reserve(lease, XD_BINDING_BIAS, bytes))
        return false;
    const xd_address_t copy = lease->buffers[XD_BINDING_BIAS].address;
    xd_config_state(staged)->values.bias = xd_pointer(copy);
    return xd_upload(lease, copy, xd_config_state(host)->values.bias, bytes) && xd_flush(lease);
}

bool xd_stage_out(const xd_staging_t *s, xd_lease_t *lease) {
    const runs_t runs = runs_of(s, XD_OPERAND_C);
    const int64_t count = s->blocks[XD_OPERAND_C] * runs.count;
    const char *result =
        xd_download(lease, lease->buffers[XD_OPERAND_C].address, (size_t)count * runs.bytes);
    for (int64_t i = 0; result && i < count; i++)
        memcpy(host_run(s, XD_OPERAND_C, runs, i), result + (size_t)i * runs.bytes, runs.bytes);
    return result != NULL;
}
