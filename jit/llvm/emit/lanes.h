/* Moves the matrices of a group, which has one item in each lane, between memory and vectors. The
 * rules of jit/llvm/emit/ir.h apply. */
#ifndef XD_JIT_LLVM_EMIT_LANES_H
#define XD_JIT_LLVM_EMIT_LANES_H

#include "jit/llvm/emit/ir.h"

/* The same array of each item. */
typedef struct {
    xd_value_t base;
    /* The address of an int64_t for each item: the bytes from `base` to its array. A single item
     * has none. */
    xd_value_t offsets;
    int items;
    int lanes; /* of the vectors: `items`, or any number for a single item, which is repeated */
    LLVMTypeRef element;
    int size; /* of an element, in bytes */
} xd_lane_array_t;

/* An element, by its index in the array, and the variable for its vector. */
typedef struct {
    int64_t index;
    xd_value_t *vector;
} xd_lane_element_t;

/* Loads or stores `count` elements, whose indices rise, and touches no other. */
void xd_move_lanes(xd_ir_t *ir, const xd_lane_array_t *array, const xd_lane_element_t elements[],
                   int count, bool store);

#endif
