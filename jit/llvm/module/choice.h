/* The choice among a kernel's candidates, and its place in the disk cache. A kernel has one file
 * there. At first that holds the code of the candidate that was built first. After the timing it
 * holds the times and the code of the winner, so later processes neither compile nor time.
 *
 * The contract of loader.h applies. */
#ifndef XD_JIT_LLVM_MODULE_CHOICE_H
#define XD_JIT_LLVM_MODULE_CHOICE_H

#include "jit/llvm/module/loader.h"

/* Alternative kernels for one product, of which there is at least one. */
typedef struct {
    xd_plans_t plans[XD_MAX_CANDIDATES];
    int count;
    int compact; /* as in xd_plan_list_t */
    uint64_t id; /* from xd_kernel_id */
} xd_choice_t;

/* The id in registry/cache/history.h of the code for the entry point at `place` in a product's
 * kernel. It needs no module, and any thread may call it. `isa` is the one that code is generated
 * for. */
uint64_t xd_kernel_id(const xd_product_t *product, const xd_isa_t *isa, int place);

/* The same for any problem whose kernel is told from others by the `size` bytes at `key`. */
uint64_t xd_id_of_key(const void *key, size_t size, const xd_isa_t *isa, int place);

/* Nanoseconds for one call. Until the candidates have been timed, the times are zero, and `winner`
 * is the one that was built. */
typedef struct {
    float generic;
    float candidates[XD_MAX_CANDIDATES];
    int winner; /* among the candidates */
} xd_timing_t;

static inline bool xd_is_timed(const xd_timing_t *timing) {
    return timing->generic > 0;
}

/* Loads the best candidate known, from the disk cache or else by compiling the one that `timing`,
 * which is not timed, has as its winner. */
bool xd_load_best(const xd_choice_t *choice, xd_timing_t *timing, xd_loaded_t *loaded,
                  xd_reason_t *reason);

/* Fills in all of `timing`, or returns false with a reason. */
typedef bool xd_time_fn(const void *context, xd_timing_t *timing, xd_reason_t *reason);

/* Gets the timing from the disk cache, or else from `time`, and then stores it. `timing` must come
 * from xd_load_best. If its winner changes, this loads the new one, and otherwise leaves `loaded`
 * alone. */
bool xd_load_winner(const xd_choice_t *choice, xd_time_fn *time, const void *context,
                    xd_timing_t *timing, xd_loaded_t *loaded, xd_reason_t *reason);

/* Loads a flat plan, which has no rivals, from the disk cache or else by compiling it. `id` is from
 * xd_id_of_key. */
bool xd_load_flat(xd_flat_plan_t plan, uint64_t id, xd_loaded_t *loaded, xd_reason_t *reason);

/* Compiles and loads plans without the disk cache. */
bool xd_load_uncached(const xd_plans_t *plans, xd_loaded_t *loaded, xd_reason_t *reason);

#endif
