/* This file is compiled without vector registers; lib/meson.build says why. */
#include "jit/config.h"

#include <xd/unstable/blas.h>

xd_status_t xd_blas_run(const xd_blas_entry_t *entry, const void *a, const void *b, void *c) {
    const xd_slot_t *slot = entry->slot;
    xd_call_fn *call = (xd_call_fn *)atomic_load_explicit(&slot->entry, memory_order_acquire);
    xd_set_last_tier(xd_slot_cpu_kernel(slot)->tier->name);
    return call(entry->config, a, b, c);
}
