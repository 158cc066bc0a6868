/* Contestants whose operands stay on a GPU, so that no transfer is timed. For the main thread only;
 * a failure ends the program. */
#ifndef XD_TOOLS_BENCH_HARNESS_RESIDENT_H
#define XD_TOOLS_BENCH_HARNESS_RESIDENT_H

#include "race.h"

/* The `state` of a resident contestant. */
typedef struct {
    xd_placement_t placement;
    void *operands[3];  /* A, B and C on the device */
    int64_t strides[3]; /* in elements, from one product to the next */
    void *handle;       /* the contestant's own state: a config, or a cuBLAS handle */
} resident_t;

/* Copies the operands of strided work to a device, and returns the contestant with a resident_t as
 * its state. Releasing the contestant frees the copies, but not `handle`. */
contestant_t resident_contestant(contestant_t contestant, const work_t *work,
                                 xd_placement_t placement);

#endif
