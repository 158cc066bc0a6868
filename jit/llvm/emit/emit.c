/* The outline of a GEMM's function. */
#include "jit/llvm/emit/emit.h"

#include "jit/llvm/emit/batch.h"
#include "jit/llvm/emit/product.h"

static LLVMTypeRef call_type(const xd_ir_t *ir) {
    LLVMTypeRef params[] = {ir->address, ir->address, ir->address, ir->address};
    return LLVMFunctionType(ir->i32, params, XD_COUNT(params), false);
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
    const bool batch = plan->role == XD_ROLE_BATCH || plan->role == XD_ROLE_SHORT_BATCH;
    xd_ir_begin_function(&ir, name, batch ? xd_batch_function_type(&ir) : call_type(&ir));
    if (batch)
        xd_emit_batch(&ir);
    else
        emit_call(&ir);
    xd_ir_close(&ir);
}
