#include "jit/gpu/stack/footprint.h"

#include "jit/config.h"
#include "jit/gpu/run/resident.h"

/* No two aligned bases are this far apart. */
enum { NO_DISTANCE = 1 };

void xd_footprint_init(xd_footprint_t *footprint, const xd_gemm_config_t *config,
                       const xd_interval_t hulls[XD_OPERANDS]) {
    for (xd_operand_t x = 0; x < XD_OPERANDS; x++) {
        const int size = xd_element_size(config, x);
        footprint->bytes[x] = (xd_interval_t){hulls[x].begin * size, hulls[x].end * size};
    }
    footprint->config = config;
    footprint->apart[XD_OPERAND_A] = footprint->apart[XD_OPERAND_B] = NO_DISTANCE;
}

bool xd_check_footprint(xd_footprint_t *footprint, const xd_device_t *device,
                        const xd_address_t bases[XD_OPERANDS], xd_apart_fn *is_apart,
                        const void *context, xd_reason_t *reason) {
    xd_address_range_t spans[XD_OPERANDS], known = {0, 0};
    for (xd_operand_t x = 0; x < XD_OPERANDS; x++) {
        xd_reason_t cause;
        spans[x] = (xd_address_range_t){bases[x] + (uint64_t)footprint->bytes[x].begin,
                                        bases[x] + (uint64_t)footprint->bytes[x].end};
        if (spans[x].begin != spans[x].end &&
            !xd_device_holds_elements(device, spans[x], xd_element_size(footprint->config, x),
                                      &known, &cause))
            return xd_give_up(reason, cause.status, "%s is %p, with blocks from %p on: %s",
                              xd_operand_name(x), xd_pointer(bases[x]), xd_pointer(spans[x].begin),
                              cause.text);
    }
    const xd_address_range_t c = spans[XD_OPERAND_C];
    for (xd_operand_t x = XD_OPERAND_A; x <= XD_OPERAND_B; x++) {
        const xd_address_t distance = bases[x] - bases[XD_OPERAND_C];
        if (spans[x].begin == spans[x].end || spans[x].end <= c.begin || c.end <= spans[x].begin ||
            footprint->apart[x] == distance)
            continue;
        if (!is_apart(context, x, bases, reason))
            return false;
        footprint->apart[x] = distance;
    }
    return xd_check_bias(device, footprint->config, reason);
}
