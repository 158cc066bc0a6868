/* The state of a running block. Its warps take turns, each until it exits or meets a barrier. */
#ifndef XD_TESTS_SUPPORT_CUDA_PTX_RUN_MACHINE_H
#define XD_TESTS_SUPPORT_CUDA_PTX_RUN_MACHINE_H

#include <setjmp.h>

#include "tests/support/cuda/control.h"
#include "tests/support/cuda/ptx/instruction.h"

enum { LANES = 32, MAX_WARPS = 32 };

/* A bit for each lane. */
typedef uint32_t mask_t;
#define ALL_LANES UINT32_MAX

#define EACH_LANE(i) for (int(i) = 0; (i) < LANES; (i)++)
#define EACH_OF(i, mask)                                                                           \
    for (mask_t left_##i = (mask), (i); left_##i && ((i) = first_lane(left_##i), true);            \
         left_##i &= left_##i - 1)

/* One register of a warp. Bits above an instruction's type are arbitrary, so readers extend. */
typedef uint64_t lanes_t[LANES];

/* Advances when a block starts and whenever threads synchronise. */
typedef uint64_t tick_t;

/* One cp.async, for the lanes that have not yet waited for it. */
typedef struct {
    mask_t lanes;
    uint32_t size, address[LANES], group[LANES];
} copy_t;

typedef struct {
    int number;
    mask_t members, live, waiting;
    uint32_t position[LANES];         /* of a lane that is not running */
    const instruction_t *instruction; /* the one that is running */

    /* Compilers read undefined registers and local memory on purpose, so that is no fault. It
     * taints the result, which may not reach a branch, an address or memory that others can see. */
    lanes_t *values;
    mask_t *defined;
    unsigned char *local, *local_defined;

    tick_t synchronised, partly_synchronised; /* the last bar.warp.sync of all lanes, and of some */
    tick_t known[LANES][LANES]; /* [i][j]: what lane j did before this is ordered before lane i */

    copy_t *copies;
    size_t copy_count;
    uint32_t groups[LANES]; /* committed so far */
} warp_t;

typedef struct {
    const launch_t *launch;
    unsigned index[3];
    uint32_t serial, first_serial; /* of this block, and of the launch's first */
    tick_t now, started, synchronised;
    jmp_buf trapped;
} block_t;

extern block_t block;

/* Reports a fault of the running instruction and ends the launch. */
_Noreturn void trap(const warp_t *warp, unsigned lane, CUresult code, const char *format, ...)
    __attribute__((format(printf, 4, 5)));

/* Runs until all the lanes have exited, or all are waiting at one barrier of the block. */
void run_warp(warp_t *warp);

/* The execution units. Each executes the warp's current instruction, for `lanes` or else for all.
 */
void compute(warp_t *warp, mask_t lanes);
void access_memory(warp_t *warp, mask_t lanes);
void use_tensor_core(warp_t *warp);
void exchange(warp_t *warp);

static inline unsigned first_lane(mask_t lanes) {
    return (unsigned)__builtin_ctz(lanes);
}

static inline const uint64_t *operand(const warp_t *warp, int index) {
    return warp->values[warp->instruction->operands[index]];
}

/* The lanes in which the operands from `first` up to `end` are all defined. */
static inline mask_t defined_in(const warp_t *warp, int first, int end) {
    mask_t defined = ALL_LANES;
    for (int index = first; index < end; index++)
        defined &= warp->defined[warp->instruction->operands[index]];
    return defined;
}

static inline void require_defined(const warp_t *warp, mask_t lanes, mask_t defined) {
    if (lanes & ~defined)
        trap(warp, first_lane(lanes & ~defined), CUDA_ERROR_LAUNCH_FAILED,
             "use of an uninitialised register");
}

static inline void set_result(warp_t *warp, int index, mask_t lanes, const lanes_t values,
                              mask_t defined) {
    const register_id_t id = warp->instruction->operands[index];
    uint64_t *restrict target = warp->values[id];
    if (lanes == ALL_LANES)
        EACH_LANE (i)
            target[i] = values[i];
    else
        EACH_LANE (i)
            target[i] = lanes >> i & 1 ? values[i] : target[i];
    warp->defined[id] = (warp->defined[id] & ~lanes) | (defined & lanes);
}

/* The lanes in which a predicate is true. */
static inline mask_t true_lanes(const lanes_t predicate) {
    uint64_t lanes = 0;
    for (uint64_t i = 0; i < LANES; i++)
        lanes |= (predicate[i] & 1) << i;
    return (mask_t)lanes;
}

#endif
