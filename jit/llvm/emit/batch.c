/* The loop of XD_ROLE_BATCH serves all three forms of batch: the branches between them are the same
 * for every item, and cost little beside its prefetches. One of XD_ROLE_SHORT_BATCH knows its form.
 */
#include "jit/llvm/emit/batch.h"

#include "jit/llvm/emit/held.h"
#include "jit/llvm/emit/product.h"
#include "registry/problem/gemm/entry.h"

enum { PARAMETER_BATCH, PARAMETER_FIRST, PARAMETER_END, PARAMETER_AHEAD };

static xd_value_t parameter(const xd_ir_t *ir, unsigned index) {
    return LLVMGetParam(ir->function, index);
}

static LLVMBasicBlockRef new_block(xd_ir_t *ir) {
    return LLVMAppendBasicBlockInContext(ir->context, ir->function, "");
}

/* Ends the current block with a jump to `next`, and goes on there. */
static void enter(xd_ir_t *ir, LLVMBasicBlockRef next) {
    LLVMBuildBr(ir->builder, next);
    LLVMPositionBuilderAtEnd(ir->builder, next);
}

/* Jumps to `elsewhere` if x and y are equal, and otherwise goes on in a new block. */
static void leave_if_equal(xd_ir_t *ir, xd_value_t x, xd_value_t y, LLVMBasicBlockRef elsewhere) {
    LLVMBasicBlockRef next = new_block(ir);
    LLVMBuildCondBr(ir->builder, LLVMBuildICmp(ir->builder, LLVMIntEQ, x, y, ""), elsewhere, next);
    LLVMPositionBuilderAtEnd(ir->builder, next);
}

/* Gives a phi its value for a jump from the current block. */
static void add_incoming(xd_ir_t *ir, xd_value_t phi, xd_value_t value) {
    LLVMAddIncoming(phi, &value, (LLVMBasicBlockRef[]){LLVMGetInsertBlock(ir->builder)}, 1);
}

/* Adds a phi to a block that has nothing but phis so far. */
static xd_value_t add_phi(xd_ir_t *ir, LLVMBasicBlockRef block, LLVMTypeRef type) {
    LLVMBasicBlockRef current = LLVMGetInsertBlock(ir->builder);
    LLVMPositionBuilderAtEnd(ir->builder, block);
    xd_value_t phi = LLVMBuildPhi(ir->builder, type, "");
    LLVMPositionBuilderAtEnd(ir->builder, current);
    return phi;
}

/* Where the loop stands in the batch. */
typedef struct {
    xd_value_t form; /* NULL where the plan has it */
    xd_value_t count;
    /* The members of each operand's xd_source_t. */
    xd_value_t base[XD_OPERANDS], step[XD_OPERANDS];
    /* The current item's entry in each list or, for XD_BATCH_STRIDES, its operand. */
    xd_value_t cursor[XD_OPERANDS];
} walk_t;

/* Loads the member of an operand's xd_source_t at `offset`. */
static xd_value_t source_member(xd_ir_t *ir, LLVMTypeRef type, int operand, size_t offset) {
    offset += offsetof(xd_batch_t, source) + (size_t)operand * sizeof(xd_source_t);
    return xd_ir_field(ir, type, parameter(ir, PARAMETER_BATCH), (int64_t)offset);
}

static xd_value_t advanced(xd_ir_t *ir, xd_value_t address, xd_value_t bytes) {
    return LLVMBuildGEP2(ir->builder, ir->byte, address, &bytes, 1, "");
}

/* The bytes of an element of the caller's operand. */
static int64_t element_size(const xd_product_t *p, int operand) {
    if (operand == XD_OPERAND_C)
        return (int64_t)xd_stride_unit(p, XD_OPERAND_C) * xd_parts(p);
    return xd_is_lowered(p) ? xd_type_size(p->lowering.type) : xd_type_size(p->type);
}

static xd_value_t form_constant(const xd_ir_t *ir, xd_batch_form_t form) {
    return LLVMConstInt(ir->i32, form, false);
}

/* The walk `items` further on. */
static walk_t skip_items(xd_ir_t *ir, walk_t walk, xd_value_t items) {
    for (int x = 0; x < XD_OPERANDS; x++) {
        xd_value_t bytes = items == xd_ir_int(ir, 1)
                               ? walk.step[x]
                               : LLVMBuildMul(ir->builder, items, walk.step[x], "");
        walk.cursor[x] = advanced(ir, walk.cursor[x], bytes);
    }
    return walk;
}

static walk_t begin_walk(xd_ir_t *ir) {
    walk_t walk = {.form = xd_ir_field(ir, ir->i32, parameter(ir, PARAMETER_BATCH),
                                       offsetof(xd_batch_t, form))};
    xd_value_t strided =
        LLVMBuildICmp(ir->builder, LLVMIntEQ, walk.form, form_constant(ir, XD_BATCH_STRIDES), "");
    for (int x = 0; x < XD_OPERANDS; x++) {
        walk.base[x] = source_member(ir, ir->address, x, offsetof(xd_source_t, base));
        walk.step[x] = source_member(ir, ir->i64, x, offsetof(xd_source_t, step));
        xd_value_t list = source_member(ir, ir->address, x, offsetof(xd_source_t, list));
        walk.cursor[x] = LLVMBuildSelect(ir->builder, strided, walk.base[x], list, "");
    }
    walk.count =
        LLVMBuildSub(ir->builder, parameter(ir, PARAMETER_END), parameter(ir, PARAMETER_FIRST), "");
    return skip_items(ir, walk, parameter(ir, PARAMETER_FIRST));
}

/* The parameters of each form of short loop, where p is a pointer, i an int and l an int64_t. They
 * end with the count of items and the config. */
static const char *const short_parameters[] = {[XD_BATCH_POINTERS] = "pppip",
                                               [XD_BATCH_INDICES] = "ppppppiiip",
                                               [XD_BATCH_STRIDES] = "plplpllp"};

enum { MOST_PARAMETERS = 10, PARAMETER_INDEX_STRIDE = 6, PARAMETER_INDEX_BASE = 7 };

LLVMTypeRef xd_batch_function_type(const xd_ir_t *ir) {
    const bool general = ir->plan->role == XD_ROLE_BATCH;
    LLVMTypeRef types[MOST_PARAMETERS];
    unsigned count = 0;
    for (const char *kind = general ? "plll" : short_parameters[ir->plan->form]; *kind; kind++)
        types[count++] = *kind == 'p' ? ir->address : *kind == 'i' ? ir->i32 : ir->i64;
    return LLVMFunctionType(general ? LLVMVoidTypeInContext(ir->context) : ir->i32, types, count,
                            false);
}

/* An integer parameter times `factor`, in 64 bits. */
static xd_value_t scaled_parameter(xd_ir_t *ir, unsigned index, int64_t factor) {
    xd_value_t wide = LLVMBuildSExtOrBitCast(ir->builder, parameter(ir, index), ir->i64, "");
    return LLVMBuildMul(ir->builder, wide, xd_ir_int(ir, factor), "");
}

static walk_t begin_short_walk(xd_ir_t *ir) {
    walk_t walk = {.count = scaled_parameter(ir, LLVMCountParams(ir->function) - 2, 1)};
    for (unsigned x = 0; x < XD_OPERANDS; x++) {
        const int64_t size = element_size(&ir->plan->product, (int)x);
        if (ir->plan->form == XD_BATCH_POINTERS) {
            walk.cursor[x] = parameter(ir, x);
            walk.step[x] = xd_ir_int(ir, sizeof(void *));
        } else if (ir->plan->form == XD_BATCH_STRIDES) {
            walk.cursor[x] = parameter(ir, 2 * x);
            walk.step[x] = scaled_parameter(ir, 2 * x + 1, size);
        } else {
            walk.base[x] = advanced(ir, parameter(ir, 2 * x),
                                    scaled_parameter(ir, PARAMETER_INDEX_BASE, -size));
            walk.cursor[x] = parameter(ir, 2 * x + 1);
            walk.step[x] = x ? walk.step[0] : scaled_parameter(ir, PARAMETER_INDEX_STRIDE, 1);
        }
    }
    return walk;
}

static xd_value_t indexed_address(xd_ir_t *ir, const walk_t *walk, int operand) {
    xd_value_t index = xd_ir_field(ir, ir->i32, walk->cursor[operand], 0);
    LLVMSetAlignment(index, 1); /* it may stand in a packed record */
    index = LLVMBuildSExt(ir->builder, index, ir->i64, "");
    xd_value_t size = xd_ir_int(ir, element_size(&ir->plan->product, operand));
    return advanced(ir, walk->base[operand], LLVMBuildMul(ir->builder, index, size, ""));
}

static xd_value_t address_as(xd_ir_t *ir, const walk_t *walk, int operand, xd_batch_form_t form) {
    if (form == XD_BATCH_INDICES)
        return indexed_address(ir, walk, operand);
    xd_value_t cursor = walk->cursor[operand];
    return form == XD_BATCH_POINTERS ? xd_ir_field(ir, ir->address, cursor, 0) : cursor;
}

/* Sets `operands` to the addresses of the walk's current item, as xd_source_address gives them. */
static void emit_addresses(xd_ir_t *ir, const walk_t *walk, xd_value_t operands[XD_OPERANDS]) {
    if (!walk->form) {
        for (int x = 0; x < XD_OPERANDS; x++)
            operands[x] = address_as(ir, walk, x, ir->plan->form);
        return;
    }
    LLVMBasicBlockRef done = new_block(ir), pointers = new_block(ir);
    for (int x = 0; x < XD_OPERANDS; x++) {
        operands[x] = add_phi(ir, done, ir->address);
        add_incoming(ir, operands[x], address_as(ir, walk, x, XD_BATCH_STRIDES));
    }
    leave_if_equal(ir, walk->form, form_constant(ir, XD_BATCH_STRIDES), done);
    leave_if_equal(ir, walk->form, form_constant(ir, XD_BATCH_POINTERS), pointers);
    for (int x = 0; x < XD_OPERANDS; x++)
        add_incoming(ir, operands[x], address_as(ir, walk, x, XD_BATCH_INDICES));
    LLVMBuildBr(ir->builder, done);
    LLVMPositionBuilderAtEnd(ir->builder, pointers);
    for (int x = 0; x < XD_OPERANDS; x++)
        add_incoming(ir, operands[x], address_as(ir, walk, x, XD_BATCH_POINTERS));
    enter(ir, done);
}

/* Adds an operand to ir->streams, unless more than half of its extent is gaps between columns. Such
 * an operand is left to the hardware's prefetchers. */
static void add_stream(xd_ir_t *ir, const xd_value_t operands[XD_OPERANDS], int operand,
                       xd_strides_t strides, int64_t rows, int64_t cols) {
    const xd_product_t *p = &ir->plan->product;
    const int64_t size =
        operand == XD_OPERAND_C ? xd_stride_unit(p, XD_OPERAND_C) : element_size(p, operand);
    const int64_t extent = (rows - 1) * strides.row + (cols - 1) * strides.col + 1;
    /* An operand that is not aligned reaches into one more cache line. */
    const int64_t bytes = (extent - 1) * size + XD_CACHE_LINE;
    if (extent <= 2 * rows * cols)
        ir->streams[ir->stream_count++] = (xd_stream_t){operands[operand], bytes};
}

/* Sets ir->streams to the operands of the item that is `ahead` of the current one. */
static void begin_prefetch(xd_ir_t *ir, const walk_t *walk) {
    const xd_product_t *p = &ir->plan->product;
    xd_value_t later[XD_OPERANDS];
    emit_addresses(ir, (walk_t[]){skip_items(ir, *walk, parameter(ir, PARAMETER_AHEAD))}, later);
    const int parts = xd_parts(p), group = xd_group(p);
    const int steps = xd_is_lowered(p) ? p->lowering.steps : p->k;
    add_stream(ir, later, p->swapped, (xd_strides_t){p->a.row, p->a.col / group}, p->m / parts,
               steps);
    add_stream(ir, later, !p->swapped, (xd_strides_t){p->b.row / group, p->b.col / parts}, steps,
               p->n);
    add_stream(ir, later, XD_OPERAND_C, p->c, p->m, p->n);
}

/* Prefetches all of a later item at once, unless `ahead` is 0. */
static void emit_prefetch(xd_ir_t *ir, const walk_t *walk) {
    if (ir->plan->role == XD_ROLE_SHORT_BATCH)
        return;
    LLVMBasicBlockRef done = new_block(ir);
    leave_if_equal(ir, parameter(ir, PARAMETER_AHEAD), xd_ir_int(ir, 0), done);
    begin_prefetch(ir, walk);
    ir->steps = 1;
    xd_ir_prefetch_streams(ir, 1);
    ir->steps = ir->stream_count = 0;
    enter(ir, done);
}

/* Begins the loop over the items, which carries the walk and any variables that `loop` has. */
static void begin_items(xd_ir_t *ir, xd_loop_t *loop, walk_t *walk) {
    xd_loop_carry(loop, &walk->cursor[XD_OPERAND_C]);
    xd_loop_begin(ir, loop, walk->count, &walk->cursor[XD_OPERAND_A], &walk->cursor[XD_OPERAND_B]);
}

static void end_items(xd_ir_t *ir, xd_loop_t *loop, walk_t *walk) {
    *walk = skip_items(ir, *walk, xd_ir_int(ir, 1));
    xd_loop_end(ir, loop);
}

static void emit_loop_of_products(xd_ir_t *ir, walk_t walk) {
    xd_loop_t loop = {0};
    xd_value_t operands[XD_OPERANDS];
    begin_items(ir, &loop, &walk);
    if (ir->plan->loop == XD_LOOP_SPREADS)
        begin_prefetch(ir, &walk);
    else
        emit_prefetch(ir, &walk);
    emit_addresses(ir, &walk, operands);
    xd_emit_product(ir, xd_ir_matrices(ir, operands));
    ir->stream_count = 0;
    end_items(ir, &loop, &walk);
}

/* Unless `to` is the C that is held already, stores the held one and loads `to` in its place. */
static void switch_c(xd_ir_t *ir, xd_held_c_t *held, xd_matrix_t to) {
    LLVMBasicBlockRef done = new_block(ir);
    xd_value_t phis[XD_MAX_SUMS] = {NULL};
    for (int i = 0; i < held->count; i++) {
        phis[i] = add_phi(ir, done, LLVMTypeOf(held->values[i]));
        add_incoming(ir, phis[i], held->values[i]);
    }
    leave_if_equal(ir, held->c.base, to.base, done);
    xd_store_held_c(ir, held);
    xd_load_held_c(ir, held, to);
    for (int i = 0; i < held->count; i++) {
        add_incoming(ir, phis[i], held->values[i]);
        held->values[i] = phis[i];
    }
    enter(ir, done);
}

static void emit_loop_that_keeps_c(xd_ir_t *ir, walk_t walk) {
    xd_value_t operands[XD_OPERANDS];
    emit_addresses(ir, &walk, operands);
    xd_held_c_t held = xd_hold_c(ir, xd_ir_matrices(ir, operands).c);
    xd_loop_t loop = {0};
    xd_loop_carry(&loop, &held.c.base);
    for (int i = 0; i < held.count; i++)
        xd_loop_carry(&loop, &held.values[i]);
    begin_items(ir, &loop, &walk);
    emit_prefetch(ir, &walk);
    emit_addresses(ir, &walk, operands);
    const xd_matrices_t x = xd_ir_matrices(ir, operands);
    switch_c(ir, &held, x.c);
    xd_emit_held_tile(ir, x, &held);
    end_items(ir, &loop, &walk);
    xd_store_held_c(ir, &held);
}

void xd_emit_batch(xd_ir_t *ir) {
    const bool general = ir->plan->role == XD_ROLE_BATCH;
    ir->config = general ? xd_ir_field(ir, ir->address, parameter(ir, PARAMETER_BATCH),
                                       offsetof(xd_batch_t, config))
                         : LLVMGetLastParam(ir->function);
    xd_emit_prologue(ir);
    const walk_t walk = general ? begin_walk(ir) : begin_short_walk(ir);
    (ir->plan->loop == XD_LOOP_KEEPS_C ? emit_loop_that_keeps_c : emit_loop_of_products)(ir, walk);
    if (general)
        LLVMBuildRetVoid(ir->builder);
    else
        LLVMBuildRet(ir->builder, LLVMConstInt(ir->i32, XD_OK, false));
}
