/* Instructions by which the lanes of a warp exchange registers. Only those for a whole warp are
 * known. They order no access to memory. */
#include "tests/support/cuda/ptx/run/machine.h"

/* The lane that `lane` reads. `control` has the bits of a lane's number that select its segment in
 * its second byte, and the last lane of a segment in its first. */
static uint64_t source_lane(uint64_t lane, uint64_t given, uint64_t control, bool butterfly) {
    const uint64_t segment = control >> 8 & (LANES - 1), within = (LANES - 1) & ~segment;
    const uint64_t first = lane & segment, last = first | (control & within);
    const uint64_t source = butterfly ? lane ^ (given & (LANES - 1)) : first | (given & within);
    return source <= last ? source : lane;
}

static void shuffle(warp_t *warp) {
    lanes_t values;
    mask_t defined = 0;
    require_defined(warp, ALL_LANES, defined_in(warp, 2, 4));
    EACH_LANE (i) {
        const uint64_t source = source_lane((uint64_t)i, operand(warp, 2)[i], operand(warp, 3)[i],
                                            warp->instruction->mode == BUTTERFLY);
        values[i] = operand(warp, 1)[source];
        defined |= (defined_in(warp, 1, 2) >> source & 1) << i;
    }
    set_result(warp, 0, ALL_LANES, values, defined);
}

static void find_largest(warp_t *warp) {
    uint32_t largest = 0;
    lanes_t values;
    EACH_LANE (i)
        largest = (uint32_t)operand(warp, 1)[i] > largest ? (uint32_t)operand(warp, 1)[i] : largest;
    EACH_LANE (i)
        values[i] = largest;
    set_result(warp, 0, ALL_LANES, values, defined_in(warp, 1, 2) == ALL_LANES ? ALL_LANES : 0);
}

void exchange(warp_t *warp) {
    const uint64_t *members = operand(warp, warp->instruction->operand_count - 1);
    EACH_LANE (i)
        if ((mask_t)members[i] != ALL_LANES)
            trap(warp, (unsigned)i, CUDA_ERROR_ILLEGAL_INSTRUCTION,
                 "an exchange within part of a warp is unknown");
    if (warp->instruction->op == SHUFFLE)
        shuffle(warp);
    else
        find_largest(warp);
}
