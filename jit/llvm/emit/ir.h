/* The building blocks of generated kernels: addresses, vectors and counted loops. No optimisation
 * pass runs over the IR, so it is emitted in its final form.
 *
 * Every function that takes an xd_ir_t appends instructions at its builder's position. The LLVM
 * context owns all values and types, and only one thread at a time may use it. No argument may be
 * NULL unless its comment says so. Nothing reports an error: a plan is valid by construction, and
 * LLVM aborts if memory runs out. */
#ifndef XD_JIT_LLVM_EMIT_IR_H
#define XD_JIT_LLVM_EMIT_IR_H

#include "jit/llvm/plan/plan.h"

#include <llvm-c/Core.h>

enum { XD_MAX_LANES = 16, XD_MAX_CARRIED = XD_MAX_SUMS + 8 };

typedef LLVMValueRef xd_value_t;

/* An operand of a later item of the batch, which is prefetched piece by piece during the current
 * item. */
typedef struct {
    xd_value_t cursor; /* the next address to prefetch */
    int64_t bytes;     /* to prefetch in all */
} xd_stream_t;

/* The state of one function while it is emitted. */
typedef struct {
    LLVMContextRef context;
    LLVMModuleRef module;
    LLVMBuilderRef builder;
    LLVMValueRef function;
    const xd_plan_t *plan; /* of a GEMM; NULL for other problems */
    bool fused;            /* multiply-adds are rounded once */
    bool fetches_to_l2;    /* prefetches go to L2, and not to L1 */
    int size;              /* of a lane, in bytes */
    LLVMTypeRef element, byte, address, f16, f32, i32, i64;
    xd_value_t config;
    xd_value_t mask;           /* of a masked plan: the lanes of xd_masked_span that are not idle */
    xd_value_t c;              /* where the item's C begins */
    xd_value_t bias;           /* the address of the first bias of the tile being stored */
    xd_value_t scale;          /* the address of that tile's first scale */
    xd_value_t blend_masks[2]; /* the odd halves and quarters of a vector; or NULL */
    xd_value_t initial_sums[XD_MAX_SPANS]; /* of the current strip, with dot.offset */
    xd_value_t stack;        /* at most xd_panel_room bytes; NULL if the plan needs none */
    xd_value_t running_sums; /* within a slice, the address of the next tile's; otherwise NULL */
    bool suspends;           /* another slice follows, so tiles leave C alone */
    xd_stream_t streams[XD_OPERANDS];
    int stream_count;
    int64_t steps; /* along k, summed over all tiles; prefetches are spread over them */
} xd_ir_t;

/* Begins the state for a function on lanes of f64, f32 or i32. xd_ir_close frees its builder. */
xd_ir_t xd_ir_open(LLVMModuleRef module, xd_data_t lane, bool fused);
void xd_ir_close(xd_ir_t *ir);

/* Adds the function to the module, and places the builder at its start. */
void xd_ir_begin_function(xd_ir_t *ir, const char *name, LLVMTypeRef type);

/* A matrix in memory. */
typedef struct {
    xd_value_t base;
    xd_strides_t strides;
    int size;   /* of an element in bytes; one narrower than a lane is loaded as an integer */
    bool pairs; /* each even row is followed by the next, whatever the stride */
    /* NULL if the strides are constants. Otherwise, the bytes that XD_ANY_LD stands for in them. */
    xd_value_t ld;
    int64_t ld_offset; /* of the leading dimension in ir->config, unless `ld` is NULL */
} xd_matrix_t;

/* Returns the matrix with `ld` loaded here from its `ld_offset`. LLVM does not move that load. */
xd_matrix_t xd_ir_load_ld(xd_ir_t *ir, xd_matrix_t matrix);

typedef struct {
    xd_matrix_t a, b, c;
} xd_matrices_t;

static inline xd_matrix_t xd_ir_matrix(const xd_ir_t *ir, xd_value_t base, xd_strides_t strides) {
    return (xd_matrix_t){base, strides, ir->size, false, NULL, 0};
}

/* Whole vectors that follow each other from `base` on, with a column for each. */
static inline xd_matrix_t xd_ir_vectors_at(const xd_ir_t *ir, xd_value_t base) {
    return xd_ir_matrix(ir, base, (xd_strides_t){1, ir->plan->lanes});
}

static inline xd_matrix_t xd_ir_transposed(xd_matrix_t matrix) {
    matrix.strides = xd_transposed(matrix.strides);
    return matrix;
}

/* A counted loop, which starts zeroed. It carries the caller's variables and the streams'
 * cursors from one iteration to the next. */
typedef struct {
    LLVMBasicBlockRef body; /* NULL for a single iteration, which needs no loop */
    xd_value_t left;        /* iterations */
    int count;              /* of carried variables */
    xd_value_t *values[XD_MAX_CARRIED], phis[XD_MAX_CARRIED];
} xd_loop_t;

/* An i64 constant. */
xd_value_t xd_ir_int(const xd_ir_t *ir, int64_t value);

/* Vector types. With one lane, each of these gives the scalar type. */
LLVMTypeRef xd_ir_lanes(LLVMTypeRef element, int lanes);
LLVMTypeRef xd_ir_vector(const xd_ir_t *ir, int lanes); /* of ir->element */
LLVMTypeRef xd_ir_integers(const xd_ir_t *ir, int bytes, int lanes);

/* An i32 constant in every lane. */
xd_value_t xd_ir_words(xd_ir_t *ir, uint32_t word, int lanes);

static inline bool xd_ir_is_integer(const xd_ir_t *ir) {
    return ir->element == ir->i32;
}

/* Reinterprets the bits of x. */
xd_value_t xd_ir_cast(xd_ir_t *ir, xd_value_t x, LLVMTypeRef type);

/* Adds room to the function's frame, aligned to a cache line, and returns its address. */
xd_value_t xd_ir_allocate(xd_ir_t *ir, int64_t bytes);

/* Returns address + bytes. */
xd_value_t xd_ir_offset(xd_ir_t *ir, xd_value_t address, int64_t bytes);

/* The submatrix that begins at (row, col). */
xd_matrix_t xd_ir_at(xd_ir_t *ir, xd_matrix_t matrix, int64_t row, int64_t col);

/* Loads a value from address + offset, such as a member of a C struct. */
xd_value_t xd_ir_field(xd_ir_t *ir, LLVMTypeRef type, xd_value_t address, int64_t offset);

/* The same matrix, at an address that the processor knows only once it has read element (row, col).
 */
xd_matrix_t xd_ir_after_reading(xd_ir_t *ir, xd_matrix_t matrix, int64_t row, int64_t col);

/* A mask of `lanes` lanes from the low bits of `chosen`, whose value LLVM does not know. */
xd_value_t xd_ir_mask(xd_ir_t *ir, unsigned chosen, int lanes);

/* Loads a span of column `col`, whatever the strides. The loads are volatile, so that they stay
 * where they are emitted. LLVM would otherwise move those of a whole unrolled loop to its start,
 * and spill the sums to make room for them. */
xd_value_t xd_ir_load(xd_ir_t *ir, xd_matrix_t matrix, xd_row_span_t span, int col);

/* Stores a span of column `col`, whatever the strides. The stores are volatile too: finding out
 * which of them it may reorder would take LLVM a third of its time. */
void xd_ir_store(xd_ir_t *ir, xd_value_t value, xd_matrix_t matrix, xd_row_span_t span, int col);

/* Lane i of the result is lane picks[i] of x and y laid end to end. y may be NULL. */
xd_value_t xd_ir_shuffle(xd_ir_t *ir, xd_value_t x, xd_value_t y, const int picks[], int lanes);

/* Lanes [first, first + lanes) of a value. One lane comes as a scalar. */
xd_value_t xd_ir_slice(xd_ir_t *ir, xd_value_t value, int first, int lanes);

/* Concatenates `count` values of one type; `count` is a power of two. It overwrites `pieces`. */
xd_value_t xd_ir_join(xd_ir_t *ir, xd_value_t pieces[], int count);

xd_value_t xd_ir_splat(xd_ir_t *ir, xd_value_t scalar, int lanes);

/* Calls an intrinsic. It casts `args`, in place, to the types that this version of LLVM takes. */
xd_value_t xd_ir_call(xd_ir_t *ir, const char *name, LLVMTypeRef overloads[], size_t overload_count,
                      xd_value_t args[], unsigned count);

/* Arithmetic on ir->element, whether that is an integer or a float. */
xd_value_t xd_ir_add(xd_ir_t *ir, xd_value_t x, xd_value_t y);
xd_value_t xd_ir_multiply(xd_ir_t *ir, xd_value_t x, xd_value_t y);

/* a * b + c, which is rounded once if ir->fused. */
xd_value_t xd_ir_fma(xd_ir_t *ir, xd_value_t a, xd_value_t b, xd_value_t c);

/* Exchanges the real and imaginary parts of the complex numbers in x. */
xd_value_t xd_ir_swap_pairs(xd_ir_t *ir, xd_value_t x);

/* Flips the signs of the real parts in x, of the imaginary parts, or of both. */
xd_value_t xd_ir_negate_parts(xd_ir_t *ir, xd_value_t x, bool real, bool imaginary);

/* Repeats a scalar, or all the lanes of a vector, over `lanes` lanes. A vector that has just been
 * loaded is no longer volatile then. */
xd_value_t xd_ir_repeat(xd_ir_t *ir, xd_value_t x, int lanes);

void xd_ir_prefetch(xd_ir_t *ir, xd_value_t address);

/* Prefetches the fraction steps / ir->steps of each stream, and advances its cursor. */
void xd_ir_prefetch_streams(xd_ir_t *ir, int steps);

/* Declares a variable that the loop's body changes. Call it before xd_loop_begin. Within the body
 * and after xd_loop_end, the variable holds its current value. */
void xd_loop_carry(xd_loop_t *loop, xd_value_t *variable);

/* Begins the body, which runs `count` times, and at least once. Every loop advances two addresses,
 * x and y, which are carried as by xd_loop_carry. */
void xd_loop_begin(xd_ir_t *ir, xd_loop_t *loop, xd_value_t count, xd_value_t *x, xd_value_t *y);
void xd_loop_end(xd_ir_t *ir, xd_loop_t *loop);

#endif
