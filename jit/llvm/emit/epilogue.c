/* The bias and the activation, on sums that are on their way to C. */
#include "jit/llvm/emit/emit.h"

static xd_value_t distance(xd_ir_t *ir, xd_value_t from, xd_value_t to) {
    return LLVMBuildSub(ir->builder, LLVMBuildPtrToInt(ir->builder, to, ir->i64, ""),
                        LLVMBuildPtrToInt(ir->builder, from, ir->i64, ""), "");
}

/* The bytes before the tile's first value. Its place follows from its address, so that no loop has
 * to carry it in a register. */
static xd_value_t values_before(xd_ir_t *ir, xd_matrix_t tile, bool by_row) {
    const xd_product_t *p = &ir->plan->product;
    xd_value_t bytes = distance(ir, ir->c, tile.base), column = xd_ir_int(ir, p->c.col * tile.size);
    if (!by_row)
        return p->n == 1 ? xd_ir_int(ir, 0)
                         : LLVMBuildMul(ir->builder, LLVMBuildUDiv(ir->builder, bytes, column, ""),
                                        xd_ir_int(ir, (int64_t)ir->size * xd_parts(p)), "");
    bytes = p->n == 1 ? LLVMBuildExactUDiv(ir->builder, bytes, xd_ir_int(ir, p->c.row), "")
                      : LLVMBuildURem(ir->builder, bytes, column, "");
    return LLVMBuildMul(ir->builder, bytes, xd_ir_int(ir, ir->size / tile.size), "");
}

static xd_value_t origin(xd_ir_t *ir, xd_matrix_t tile, int64_t member, xd_bias_t kind) {
    xd_value_t bytes =
        kind == XD_BIAS_NONE ? xd_ir_int(ir, 0) : values_before(ir, tile, kind == XD_BIAS_BY_ROW);
    xd_value_t values = xd_ir_field(ir, ir->address, ir->config, member);
    return LLVMBuildGEP2(ir->builder, ir->byte, values, &bytes, 1, "");
}

void xd_emit_origins(xd_ir_t *ir, xd_matrix_t tile) {
    const xd_epilogue_kind_t steps = ir->plan->product.epilogue;
    if (steps.bias != XD_BIAS_NONE)
        ir->bias = origin(ir, tile, XD_VALUE_OFFSET(bias), steps.bias);
    if (xd_requantises(steps.output))
        ir->scale = origin(ir, tile, XD_VALUE_OFFSET(scale), steps.scale);
}

xd_value_t xd_emit_values(xd_ir_t *ir, xd_value_t origin, xd_bias_t kind, xd_row_span_t span,
                          int col) {
    const xd_matrix_t values = xd_ir_matrix(ir, origin, (xd_strides_t){1, 0});
    const int parts = xd_parts(&ir->plan->product);
    if (kind == XD_BIAS_BY_ROW)
        return xd_ir_load(ir, values, span, 0);
    xd_value_t x =
        xd_ir_load(ir, values, xd_span(kind == XD_BIAS_BY_COLUMN ? col * parts : 0, parts), 0);
    return parts == 2 ? xd_ir_repeat_pair(ir, x, span.lanes) : xd_ir_splat(ir, x, span.lanes);
}

static xd_value_t load_from_pair(xd_ir_t *ir, int which) {
    const int64_t offset = XD_VALUE_OFFSET(pair_f64) + (int64_t)which * ir->size;
    return xd_ir_field(ir, ir->element, ir->config, offset);
}

xd_value_t xd_emit_pair(xd_ir_t *ir, int which, int lanes) {
    return xd_ir_splat(ir, load_from_pair(ir, which), lanes);
}

/* Whether x is greater than `bound` or, unless `from_below`, less. */
static xd_value_t is_within(xd_ir_t *ir, xd_value_t x, xd_value_t bound, bool from_below) {
    LLVMTypeRef type = LLVMTypeOf(x);
    const bool integer =
        (LLVMGetTypeKind(type) == LLVMVectorTypeKind ? LLVMGetElementType(type) : type) == ir->i32;
    return integer
               ? LLVMBuildICmp(ir->builder, from_below ? LLVMIntSGT : LLVMIntSLT, x, bound, "")
               : LLVMBuildFCmp(ir->builder, from_below ? LLVMRealOGT : LLVMRealOLT, x, bound, "");
}

xd_value_t xd_emit_bounded(xd_ir_t *ir, xd_value_t x, xd_value_t bound, bool from_below) {
    return LLVMBuildSelect(ir->builder, is_within(ir, x, bound, from_below), x, bound, "");
}

/* The bound is read twice, so that LLVM cannot see a maximum or a minimum here. Those instructions
 * of x86 would flush a subnormal x that the generic kernel leaves as it is. */
static xd_value_t clamped(xd_ir_t *ir, xd_value_t x, int high, int lanes) {
    xd_value_t again = load_from_pair(ir, high);
    LLVMSetVolatile(again, true);
    return LLVMBuildSelect(ir->builder, is_within(ir, x, xd_emit_pair(ir, high, lanes), !high), x,
                           xd_ir_splat(ir, again, lanes), "");
}

/* A positive x must not meet the slope, or it could overflow; -1 takes its place. With +1, LLVM
 * would see an identity on AVX-512, and multiply every lane. */
static xd_value_t leaked(xd_ir_t *ir, xd_value_t x, int lanes) {
    xd_value_t positive =
        LLVMBuildFCmp(ir->builder, LLVMRealOGT, x, LLVMConstNull(LLVMTypeOf(x)), "");
    xd_value_t spare = xd_ir_splat(ir, LLVMConstReal(ir->element, -1), lanes);
    xd_value_t scaled = xd_ir_multiply(ir, xd_emit_pair(ir, 0, lanes),
                                       LLVMBuildSelect(ir->builder, positive, spare, x, ""));
    return LLVMBuildSelect(ir->builder, positive, x, scaled, "");
}

xd_value_t xd_emit_epilogue(xd_ir_t *ir, xd_value_t x, xd_row_span_t span, int col) {
    const xd_epilogue_kind_t steps = ir->plan->product.epilogue;
    if (steps.bias != XD_BIAS_NONE)
        x = xd_ir_add(ir, x, xd_emit_values(ir, ir->bias, steps.bias, span, col));
    if (steps.activation == XD_ACTIVATION_RELU)
        x = xd_emit_bounded(ir, x, LLVMConstNull(LLVMTypeOf(x)), true);
    if (steps.activation == XD_ACTIVATION_LEAKY_RELU)
        x = leaked(ir, x, span.lanes);
    for (int high = 0; high < 2 && steps.activation == XD_ACTIVATION_CLAMP; high++)
        x = clamped(ir, x, high, span.lanes);
    return xd_emit_narrowed(ir, x, span, col);
}
