/* The outline of a sparse matrix's function, and what its two kinds of strip share. */
#include "jit/llvm/sparse/emit.h"

#include "jit/llvm/sparse/strip.h"

xd_value_t xd_emit_constant(xd_ir_t *ir, const void *bytes, int64_t size) {
    xd_value_t contents = LLVMConstStringInContext(ir->context, bytes, (unsigned)size, true);
    xd_value_t array = LLVMAddGlobal(ir->module, LLVMTypeOf(contents), "");
    LLVMSetInitializer(array, contents);
    LLVMSetGlobalConstant(array, true);
    LLVMSetLinkage(array, LLVMPrivateLinkage);
    LLVMSetAlignment(array, size < XD_CACHE_LINE ? sizeof(double) : XD_CACHE_LINE);
    return xd_ir_cast(ir, array, ir->address);
}

static xd_value_t load_scalar(xd_sparse_ir_t *e, int64_t offset, int lanes) {
    xd_ir_t *ir = &e->ir;
    xd_value_t wide = xd_ir_field(ir, LLVMDoubleTypeInContext(ir->context), e->shape, offset);
    return xd_ir_splat(ir, LLVMBuildFPCast(ir->builder, wide, ir->element, ""), lanes);
}

xd_value_t xd_emit_sparse_merge(xd_sparse_ir_t *e, xd_value_t sum, xd_value_t old, xd_scalar_t beta,
                                int lanes) {
    xd_ir_t *ir = &e->ir;
    if (beta == XD_SCALAR_OTHER)
        old = xd_ir_multiply(ir, load_scalar(e, offsetof(xd_gemm_shape_t, beta), lanes), old);
    if (e->plan->alpha == XD_SCALAR_ONE)
        return old ? xd_ir_add(ir, sum, old) : sum;
    xd_value_t alpha = load_scalar(e, offsetof(xd_gemm_shape_t, alpha), lanes);
    return old ? xd_ir_fma(ir, alpha, sum, old) : xd_ir_multiply(ir, alpha, sum);
}

static void emit_strips(xd_sparse_ir_t *e) {
    if (!e->plan->masked)
        xd_emit_held_values(e);
    xd_loop_t loop = {0};
    xd_loop_begin(&e->ir, &loop, xd_ir_int(&e->ir, e->strips->count), &e->x.base, &e->y.base);
    (e->plan->masked ? xd_emit_masked_strip : xd_emit_strip_by_rows)(e);
    e->x = xd_ir_at(&e->ir, e->x, 0, e->strips->width);
    e->y = xd_ir_at(&e->ir, e->y, 0, e->strips->width);
    xd_loop_end(&e->ir, &loop);
}

void xd_emit_sparse(LLVMModuleRef module, const char *name, const void *plan) {
    xd_sparse_ir_t e = {.plan = plan, .table = (const void *)((const xd_sparse_plan_t *)plan + 1)};
    assert(xd_may_compile(e.table));
    e.ir = xd_ir_open(module, e.table->type, e.plan->fused);
    LLVMTypeRef parameters[] = {e.ir.address, e.ir.address, e.ir.address, e.ir.address,
                                e.ir.address};
    xd_ir_begin_function(&e.ir, name,
                         LLVMFunctionType(LLVMVoidTypeInContext(e.ir.context), parameters,
                                          XD_COUNT(parameters), false));
    e.shape = LLVMGetParam(e.ir.function, 0);
    e.x = xd_ir_matrix(&e.ir, LLVMGetParam(e.ir.function, 1), e.plan->x);
    e.y = xd_ir_matrix(&e.ir, LLVMGetParam(e.ir.function, 2), e.plan->y);
    if (e.plan->masked)
        xd_begin_prefetches(&e, LLVMGetParam(e.ir.function, 3), LLVMGetParam(e.ir.function, 4));
    for (e.strips = e.plan->strips; e.strips < e.plan->strips + 2; e.strips++)
        if (e.strips->count > 0)
            emit_strips(&e);
    LLVMBuildRetVoid(e.ir.builder);
    xd_ir_close(&e.ir);
}
