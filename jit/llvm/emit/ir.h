/* The vocabulary in which kernels are emitted: addresses, vectors and counted loops. No pass runs
 * over the IR, so it is emitted in its final form. */
#ifndef XD_JIT_LLVM_EMIT_IR_H
#define XD_JIT_LLVM_EMIT_IR_H

#include "jit/llvm/plan/plan.h"

#include <llvm-c/Core.h>

enum { XD_MAX_LANES = 16, XD_MAX_CARRIED = XD_MAX_SUMS + 8 };

typedef LLVMValueRef xd_value_t;

/* An operand of a later item of the batch, which is prefetched bit by bit. */
typedef struct {
    xd_value_t cursor;
    int64_t bytes;
} xd_stream_t;

typedef struct {
    LLVMContextRef context;
    LLVMModuleRef module;
    LLVMBuilderRef builder;
    LLVMValueRef function;
    const xd_plan_t *plan;
    int size; /* of a lane */
    LLVMTypeRef element, byte, address, i32, i64;
    xd_value_t config;
    xd_value_t c;                    /* where the item's C begins */
    xd_value_t bias;                 /* of the tile that is being stored */
    xd_value_t scale;                /* the same */
    xd_value_t starts[XD_MAX_SPANS]; /* of the sums of the strip, if not 0 */
    xd_value_t stack;                /* XD_STACK_PANEL bytes at most, if the plan needs any */
    xd_stream_t streams[XD_OPERANDS];
    int stream_count;
    int64_t steps; /* along k, of all tiles together */
} xd_ir_t;

typedef struct {
    xd_value_t base;
    xd_strides_t strides;
    int size;   /* of its elements, which are the kernel's lanes or else narrower integers */
    bool pairs; /* each even row is followed by the next, whatever the stride */
} xd_matrix_t;

static inline xd_matrix_t xd_ir_matrix(const xd_ir_t *ir, xd_value_t base, xd_strides_t strides) {
    return (xd_matrix_t){base, strides, ir->size, false};
}

static inline xd_matrix_t xd_ir_transposed(xd_matrix_t matrix) {
    matrix.strides = xd_transposed(matrix.strides);
    return matrix;
}

/* A loop that carries the caller's values, and the streams' cursors, from turn to turn. */
typedef struct {
    LLVMBasicBlockRef body; /* NULL for a single turn, which needs no loop */
    xd_value_t left;
    int count;
    xd_value_t *values[XD_MAX_CARRIED], phis[XD_MAX_CARRIED];
} xd_loop_t;

xd_value_t xd_ir_int(const xd_ir_t *ir, int64_t value);

/* One lane is a scalar. */
LLVMTypeRef xd_ir_lanes(LLVMTypeRef element, int lanes);
LLVMTypeRef xd_ir_vector(const xd_ir_t *ir, int lanes); /* of the kernel's own */
LLVMTypeRef xd_ir_integers(const xd_ir_t *ir, int bytes, int lanes);

/* An i32 in every lane. */
xd_value_t xd_ir_words(xd_ir_t *ir, uint32_t word, int lanes);

static inline bool xd_ir_is_integer(const xd_ir_t *ir) {
    return ir->element == ir->i32;
}

/* The address `bytes` further on. */
xd_value_t xd_ir_offset(xd_ir_t *ir, xd_value_t address, int64_t bytes);

/* The matrix that begins at this element of another. */
xd_matrix_t xd_ir_at(xd_ir_t *ir, xd_matrix_t matrix, int64_t row, int64_t col);

/* A field of a C struct. */
xd_value_t xd_ir_field(xd_ir_t *ir, LLVMTypeRef type, xd_value_t address, int64_t offset);

/* A span of one column, whatever the strides. */
xd_value_t xd_ir_load(xd_ir_t *ir, xd_matrix_t matrix, xd_row_span_t span, int col);
void xd_ir_store(xd_ir_t *ir, xd_value_t value, xd_matrix_t matrix, xd_row_span_t span, int col);

/* Lanes `picks` of x and y laid end to end; y may be NULL. */
xd_value_t xd_ir_shuffle(xd_ir_t *ir, xd_value_t x, xd_value_t y, const int picks[], int lanes);

/* `lanes` adjacent lanes of a value; all of it, if that is what they are. */
xd_value_t xd_ir_slice(xd_ir_t *ir, xd_value_t value, int first, int lanes);

/* A power of two of equal values, end to end. It overwrites the array. */
xd_value_t xd_ir_join(xd_ir_t *ir, xd_value_t pieces[], int count);

xd_value_t xd_ir_splat(xd_ir_t *ir, xd_value_t scalar, int lanes);

/* In the kernel's lanes. */
xd_value_t xd_ir_add(xd_ir_t *ir, xd_value_t x, xd_value_t y);
xd_value_t xd_ir_multiply(xd_ir_t *ir, xd_value_t x, xd_value_t y);
xd_value_t xd_ir_fma(xd_ir_t *ir, xd_value_t a, xd_value_t b, xd_value_t c);

/* Adds the products of two vectors of words to a sum, with the plan's instruction. */
xd_value_t xd_ir_accumulate(xd_ir_t *ir, xd_value_t a, xd_value_t b, xd_value_t sum);

/* For complex numbers: their parts exchanged, and some of them negated. */
xd_value_t xd_ir_swap_pairs(xd_ir_t *ir, xd_value_t x);
xd_value_t xd_ir_negate_parts(xd_ir_t *ir, xd_value_t x, bool real, bool imaginary);

/* The first two lanes, again and again. */
xd_value_t xd_ir_repeat_pair(xd_ir_t *ir, xd_value_t pair, int lanes);

void xd_ir_prefetch(xd_ir_t *ir, xd_value_t address);

/* Name the values that a loop's body changes, then begin it. `turns` is at least 1. Within the
 * body and after its end, each variable holds its current value. */
void xd_loop_carry(xd_loop_t *loop, xd_value_t *variable);
void xd_loop_begin(xd_ir_t *ir, xd_loop_t *loop, xd_value_t turns);
void xd_loop_end(xd_ir_t *ir, xd_loop_t *loop);

#endif
