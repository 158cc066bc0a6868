/* The outline of a generated function: its arguments, its stack buffer and, for a batch, the loop
 * over items. */
#include "jit/llvm/emit/emit.h"

#include "jit/llvm/emit/dot.h"
#include "jit/llvm/emit/pack.h"
#include "jit/llvm/emit/tile.h"
#include "registry/problem/gemm/entry.h"

/* A NULL value makes it one of LLVM's enum attributes. */
static void add_attribute(xd_ir_t *ir, const char *name, const char *value) {
    const unsigned length = (unsigned)strlen(name), index = (unsigned)LLVMAttributeFunctionIndex;
    const unsigned kind = LLVMGetEnumAttributeKindForName(name, length);
    LLVMAttributeRef attribute =
        value ? LLVMCreateStringAttribute(ir->context, name, length, value, (unsigned)strlen(value))
              : LLVMCreateEnumAttribute(ir->context, kind, 0);
    LLVMAddAttributeAtIndex(ir->function, index, attribute);
}

/* The size of ir->stack in lanes: a gathered B for dot products, or else a lowered B and then the
 * tallest panel of A. */
static int64_t stack_elements(const xd_plan_t *plan) {
    const xd_product_t *p = &plan->product;
    if (p->order.lanes > 1)
        return p->b.row != 1 && p->m > XD_DOT_ROWS ? p->k : 0;
    int64_t height = 0;
    for (int i = 0; i < 2 && plan->pack_a; i++)
        if (plan->strips[i].count)
            height = xd_max(height, xd_panel_height(&plan->strips[i]));
    return height * p->k + plan->b_words;
}

static void begin_function(xd_ir_t *ir, const char *name) {
    const bool batch = ir->plan->role == XD_ROLE_BATCH;
    LLVMTypeRef params[] = {ir->address, ir->address, ir->address, batch ? ir->i64 : ir->address};
    ir->function = LLVMAddFunction(ir->module, name, LLVMFunctionType(ir->i32, params, 4, false));
    LLVMSetAlignment(ir->function, XD_CACHE_LINE);
    add_attribute(ir, "nounwind", NULL); /* no unwind tables, which would take a page */
    ir->config = LLVMGetParam(ir->function, 0);
    LLVMPositionBuilderAtEnd(ir->builder,
                             LLVMAppendBasicBlockInContext(ir->context, ir->function, ""));
    const int64_t bytes = stack_elements(ir->plan) * ir->size;
    assert(bytes <= XD_STACK_PANEL);
    if (bytes > 0) {
        add_attribute(ir, "probe-stack", "inline-asm"); /* never step over a guard page */
        ir->stack = LLVMBuildArrayAlloca(ir->builder, ir->byte, xd_ir_int(ir, bytes), "");
        LLVMSetAlignment(ir->stack, XD_CACHE_LINE);
    }
}

static void emit_product(xd_ir_t *ir, const xd_value_t operands[XD_OPERANDS]) {
    const xd_product_t *p = &ir->plan->product;
    xd_matrices_t x = {
        {operands[p->swapped], p->a, xd_stride_unit(p, XD_OPERAND_A), xd_parts(p) == 2},
        {operands[!p->swapped], p->b, xd_stride_unit(p, XD_OPERAND_B), false},
        {operands[XD_OPERAND_C], p->c, xd_stride_unit(p, XD_OPERAND_C), false}};
    if (ir->plan->b_words)
        x.b = xd_emit_lowered_b(ir, x.b);
    ir->c = x.c.base;
    if (p->order.lanes > 1)
        xd_emit_dots(ir, x);
    else
        xd_emit_tiles(ir, x);
}

static xd_value_t operand_of_item(xd_ir_t *ir, xd_value_t item, int operand) {
    static const int offsets[XD_OPERANDS] = {offsetof(xd_operands_t, a), offsetof(xd_operands_t, b),
                                             offsetof(xd_operands_t, c)};
    return xd_ir_field(ir, ir->address, item, offsets[operand]);
}

/* Adds an operand of `item` to ir->streams, unless more than half of its extent is gaps between
 * columns. Such an operand is left to the hardware's prefetchers. */
static void add_stream(xd_ir_t *ir, xd_value_t item, int operand, xd_strides_t strides,
                       int64_t rows, int64_t cols) {
    const xd_product_t *p = &ir->plan->product;
    const int64_t size = operand != XD_OPERAND_C && xd_is_lowered(p)
                             ? xd_type_size(p->lowering.type)
                             : xd_stride_unit(p, (xd_operand_t)operand);
    const int64_t extent = (rows - 1) * strides.row + (cols - 1) * strides.col + 1;
    if (extent > 2 * rows * cols)
        return;
    /* An operand that is not aligned reaches into one more cache line. */
    const int64_t bytes = (extent - 1) * size + XD_CACHE_LINE;
    ir->streams[ir->stream_count++] = (xd_stream_t){operand_of_item(ir, item, operand), bytes};
}

static void emit_batch(xd_ir_t *ir) {
    const xd_product_t *p = &ir->plan->product;
    xd_value_t items = LLVMGetParam(ir->function, 1), later = LLVMGetParam(ir->function, 2);
    xd_value_t operands[XD_OPERANDS];
    xd_loop_t loop = {0};
    xd_loop_begin(ir, &loop, LLVMGetParam(ir->function, 3), &items, &later);
    for (int operand = 0; operand < XD_OPERANDS; operand++)
        operands[operand] = operand_of_item(ir, items, operand);
    if (p->m > 0 && p->k > 0) {
        const int parts = xd_parts(p), group = (int)xd_max(1, p->lowering.group);
        const int steps = xd_is_lowered(p) ? p->lowering.steps : p->k;
        add_stream(ir, later, p->swapped, (xd_strides_t){p->a.row, p->a.col / group}, p->m / parts,
                   steps);
        add_stream(ir, later, !p->swapped, (xd_strides_t){p->b.row / group, p->b.col / parts},
                   steps, p->n);
        add_stream(ir, later, XD_OPERAND_C, p->c, p->m, p->n);
    }
    emit_product(ir, operands);
    items = xd_ir_offset(ir, items, sizeof(xd_operands_t));
    later = xd_ir_offset(ir, later, sizeof(xd_operands_t));
    xd_loop_end(ir, &loop);
}

void xd_emit_function(LLVMModuleRef module, const char *name, const xd_plan_t *plan) {
    LLVMContextRef context = LLVMGetModuleContext(module);
    xd_ir_t ir = {.context = context,
                  .module = module,
                  .builder = LLVMCreateBuilderInContext(context),
                  .plan = plan,
                  .size = xd_type_size(plan->product.type),

                  .byte = LLVMInt8TypeInContext(context),
                  .address = LLVMPointerType(LLVMInt8TypeInContext(context), 0),
                  .f16 = LLVMHalfTypeInContext(context),
                  .f32 = LLVMFloatTypeInContext(context),
                  .i32 = LLVMInt32TypeInContext(context),
                  .i64 = LLVMInt64TypeInContext(context)};
    ir.element = plan->product.type == XD_DATATYPE_F32 ? ir.f32 : ir.i32;
    if (plan->product.type == XD_DATATYPE_F64)
        ir.element = LLVMDoubleTypeInContext(context);
    begin_function(&ir, name);
    if (plan->role == XD_ROLE_BATCH)
        emit_batch(&ir);
    else
        emit_product(&ir, (xd_value_t[]){LLVMGetParam(ir.function, 1), LLVMGetParam(ir.function, 2),
                                         LLVMGetParam(ir.function, 3)});
    LLVMBuildRet(ir.builder, LLVMConstInt(ir.i32, XD_OK, false));
    LLVMDisposeBuilder(ir.builder);
}
