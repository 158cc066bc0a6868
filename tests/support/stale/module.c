/* An LLVM module of another version, none of whose functions may be called. */
#include "jit/llvm/module/module.h"

extern const xd_llvm_module_t xd_llvm_module;
const xd_llvm_module_t xd_llvm_module = {.version = "0.0.0-1", .plan_size = sizeof(xd_plan_t)};
