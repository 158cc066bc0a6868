#include "lib/batch/prefetch.h"

#include "registry/target/isa.h"

/* The hardware fetches an item from L2 in time if its A and B are this many bytes long. */
enum { LONG_ITEM = 8192 };

/* With up to this many, so many items are in flight at once that their own loads hide the latency
 * of L2, and prefetches only add instructions. */
enum { TINY_ITEM = 256 };

int xd_prefetch_distance(xd_prefetch_rule_t rule, int64_t bytes) {
    return (int)xd_min(XD_MOST_AHEAD, xd_max(1, rule.in_flight / xd_max(1, bytes)));
}

/* The bytes from the lowest to the highest of an operand's sampled addresses, up to `most`. */
static int64_t sampled_spread(const xd_batch_t *batch, xd_operand_t operand, int64_t most) {
    xd_range_t range = XD_EMPTY_RANGE;
    for (int i = 0; i < XD_FOOTPRINT_SAMPLES; i++)
        xd_widen_range(&range,
                       xd_batch_address(batch, operand, batch->count / XD_FOOTPRINT_SAMPLES * i));
    return range.high - range.low < (uint64_t)most ? (int64_t)(range.high - range.low) : most;
}

xd_prefetch_t xd_batch_prefetch(const xd_batch_t *batch) {
    const xd_prefetch_t none = {0, XD_ENTRY_BATCH, false};
    const xd_gemm_shape_t *s = &batch->config->shape;
    const int64_t elements[XD_OPERANDS] = {(int64_t)s->m * s->k, (int64_t)s->k * s->n,
                                           (int64_t)s->m * s->n};
    xd_prefetch_rule_t rule = batch->form == XD_BATCH_STRIDES ? xd_strided_rule : xd_scattered_rule;
    /* Larger numbers would only risk an overflow. */
    const int64_t beyond = xd_max(xd_strided_rule.cached, xd_cpu_second_cache()) + 1;
    int64_t block[XD_OPERANDS], total[XD_OPERANDS], spread[XD_OPERANDS];
    for (xd_operand_t x = 0; x < XD_OPERANDS; x++) {
        block[x] = xd_min(elements[x], beyond) * xd_type_size(s->datatype);
        total[x] = block[x] * xd_min(batch->count, beyond);
    }
    if (block[XD_OPERAND_A] + block[XD_OPERAND_B] >= LONG_ITEM)
        rule.cached = xd_strided_rule.cached;
    if (total[0] + total[1] + total[2] <= rule.cached)
        return none;
    for (xd_operand_t x = 0; x < XD_OPERANDS; x++)
        spread[x] = sampled_spread(batch, x, total[x]);
    const int64_t inputs = spread[XD_OPERAND_A] + spread[XD_OPERAND_B];
    if (inputs + spread[XD_OPERAND_C] <= rule.cached)
        return none;
    const int64_t bytes = block[XD_OPERAND_A] + block[XD_OPERAND_B];
    const bool in_l2 = batch->form != XD_BATCH_STRIDES && inputs <= xd_cpu_second_cache();
    if (!in_l2)
        return (xd_prefetch_t){xd_prefetch_distance(rule, bytes), XD_ENTRY_PREFETCHING, false};
    const bool own_loop = xd_cpu_core().fetches_to_l2;
    if (bytes <= TINY_ITEM && !own_loop)
        return none;
    return (xd_prefetch_t){xd_prefetch_distance(xd_from_l2_rule, bytes),
                           own_loop ? XD_ENTRY_FROM_L2 : XD_ENTRY_PREFETCHING, true};
}
