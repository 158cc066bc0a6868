#include "lib/tiers/cpu/flat.h"

#include "jit/llvm/module/choice.h"
#include "jit/llvm/module/symbols.h"
#include "lib/cpu/kernel.h"

uint64_t xd_flat_kernel_id(const xd_problem_t *problem) {
    const xd_key_t key = xd_problem_key(problem, 0, false);
    return xd_id_of_key(&key, sizeof key, xd_cpu_isa(), XD_ENTRY_CALL);
}

bool xd_build_flat(const xd_request_t *request, xd_flat_plan_t plan, const char *name,
                   xd_kernel_t *kernel, xd_reason_t *reason) {
    xd_loaded_t loaded;
    if (!xd_load_flat(plan, xd_flat_kernel_id(&request->problem), &loaded, reason))
        return false;
    if (loaded.sizes[0])
        xd_name_code(name, (uintptr_t)loaded.functions[0], loaded.sizes[0]);
    kernel->state = loaded.object;
    kernel->entry[XD_ENTRY_CALL] = loaded.functions[0];
    return true;
}

void xd_discard_flat(xd_kernel_t *kernel) {
    xd_llvm_discard(kernel->state);
}

bool xd_list_flat(xd_flat_plan_t plan, xd_listing_t listing, char **code, xd_reason_t *reason) {
    const xd_llvm_form_t form = listing == XD_LISTING_IR ? XD_LLVM_IR : XD_LLVM_ASSEMBLY;
    xd_bytes_t text;
    *code = xd_llvm_emit_flat(plan, form, &text, reason) ? text.data : NULL;
    return *code != NULL;
}
