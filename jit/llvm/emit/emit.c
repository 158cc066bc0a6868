/* The outline of a GEMM's function. */
#include "jit/llvm/emit/emit.h"

#include "jit/llvm/emit/batch.h"
#include "jit/llvm/emit/product.h"

static void begin_function(xd_ir_t *ir, const char *name) {
    const bool batch = ir->plan->role == XD_ROLE_BATCH;
    LLVMTypeRef other = batch ? ir->i64 : ir->address,
                params[] = {ir->address, other, other, other};
    LLVMTypeRef result = batch ? LLVMVoidTypeInContext(ir->context) : ir->i32;
    xd_ir_begin_function(ir, name, LLVMFunctionType(result, params, 4, false));
}

static void emit_call(xd_ir_t *ir) {
    xd_value_t arguments[1 + XD_OPERANDS];
    LLVMGetParams(ir->function, arguments);
    ir->config = arguments[0];
    xd_emit_prologue(ir);
    xd_emit_product(ir, xd_ir_matrices(ir, arguments + 1));
    LLVMBuildRet(ir->builder, LLVMConstInt(ir->i32, XD_OK, false));
}

void xd_emit_function(LLVMModuleRef module, const char *name, const xd_plan_t *plan) {
    xd_ir_t ir = xd_ir_open(module, plan->product.type, plan->fused);
    ir.plan = plan;
    ir.fetches_to_l2 = plan->fetches_to_l2;
    begin_function(&ir, name);
    if (plan->role == XD_ROLE_BATCH)
        xd_emit_batch(&ir);
    else
        emit_call(&ir);
    xd_ir_close(&ir);
}
