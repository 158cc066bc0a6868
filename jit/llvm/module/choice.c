/* What the cache holds for a kernel is an object file. That of a GEMM is followed by an
 * xd_timing_t. */
#include "jit/llvm/module/choice.h"

#include "registry/cache/history.h"

#include <stdlib.h>

uint64_t xd_id_of_key(const void *key, size_t size, const xd_isa_t *isa, int place) {
    static _Atomic uint64_t model; /* asking the CPU is slow in a virtual machine */
    model = model ? model : xd_cpu_model();
    const uint64_t setting[] = {model, isa->id, (uint64_t)xd_llvm_module_size(), (uint64_t)place};
    xd_digest_t digest = {{0}};
    xd_digest_text(&digest, XD_LLVM_MODULE_VERSION);
    xd_digest_add(&digest, setting, sizeof setting);
    xd_digest_add(&digest, key, size);
    return digest.word[0];
}

uint64_t xd_kernel_id(const xd_product_t *product, const xd_isa_t *isa, int place) {
    const xd_plan_key_t key = xd_plan_key(&(xd_plan_t){.product = *product});
    return xd_id_of_key(&key, offsetof(xd_plan_key_t, choices), isa, place);
}

static xd_digest_t key_of(const xd_choice_t *choice) {
    xd_digest_t key = xd_llvm_generator();
    for (const xd_plans_t *plans = choice->plans; plans < choice->plans + choice->count; plans++)
        for (int i = 0; i < plans->count; i++)
            xd_digest_add(&key, (xd_plan_key_t[]){xd_plan_key(&plans->plan[i])},
                          sizeof(xd_plan_key_t));
    return key;
}

/* Compiles the winner, and sets `file` to its code and the timing. */
static bool make_file(const xd_choice_t *choice, const xd_timing_t *timing, xd_bytes_t *file,
                      xd_reason_t *reason) {
    xd_bytes_t code;
    if (!xd_llvm_emit(&choice->plans[timing->winner], XD_LLVM_OBJECT, &code, reason))
        return false;
    char *data = realloc(code.data, code.size + sizeof *timing);
    if (!data) {
        free(code.data);
        return xd_decline(reason, "out of memory");
    }
    memcpy(data + code.size, timing, sizeof *timing);
    *file = (xd_bytes_t){data, code.size + sizeof *timing};
    return true;
}

static xd_bytes_t code_in(xd_bytes_t file) {
    return (xd_bytes_t){file.data, file.size - sizeof(xd_timing_t)};
}

/* The cache has verified the file against the key, so it is one that make_file has made. */
static xd_timing_t timing_in(xd_bytes_t file) {
    xd_timing_t timing;
    memcpy(&timing, file.data + code_in(file).size, sizeof timing);
    return timing;
}

typedef struct {
    const xd_choice_t *choice;
    const xd_timing_t *timing;
} untimed_t;

static bool compile_untimed(const void *context, xd_bytes_t *file, xd_reason_t *reason) {
    const untimed_t *untimed = context;
    return make_file(untimed->choice, untimed->timing, file, reason);
}

/* The cache is asked even for plans that are already loaded, so that each build counts in
 * xd_cache_counts. */
static bool fetch(uint64_t id, xd_digest_t key, xd_compile_fn *compile, const void *context,
                  xd_bytes_t *file, xd_reason_t *reason) {
    char kind[XD_KIND_SIZE];
    const xd_cache_counts_t before = xd_cache_counts();
    if (!xd_may_generate_code(reason) ||
        !xd_cache_fetch(xd_history_kind(kind, id, "llvm"), key, compile, context, file, reason))
        return false;
    const xd_cache_counts_t after = xd_cache_counts();
    if (after.loaded + after.stored > before.loaded + before.stored)
        xd_history_note_cached(id);
    return true;
}

static bool compile_flat(const void *plan, xd_bytes_t *file, xd_reason_t *reason) {
    return xd_llvm_emit_flat(*(const xd_flat_plan_t *)plan, XD_LLVM_OBJECT, file, reason);
}

bool xd_load_flat(xd_flat_plan_t plan, uint64_t id, xd_loaded_t *loaded, xd_reason_t *reason) {
    xd_digest_t key = xd_llvm_generator();
    xd_digest_add(&key, plan.bytes, plan.size);
    xd_bytes_t file;
    if (!fetch(id, key, compile_flat, &plan, &file, reason))
        return false;
    const bool done = xd_llvm_load_flat(plan, file, loaded, reason);
    free(file.data);
    return done;
}

bool xd_load_best(const xd_choice_t *choice, xd_timing_t *timing, xd_loaded_t *loaded,
                  xd_reason_t *reason) {
    xd_bytes_t file;
    if (!fetch(choice->id, key_of(choice), compile_untimed, &(untimed_t){choice, timing}, &file,
               reason))
        return false;
    *timing = timing_in(file);
    const bool done = xd_llvm_load(&choice->plans[timing->winner], code_in(file), loaded, reason);
    free(file.data);
    return done;
}

/* The arguments of xd_load_winner. */
typedef struct {
    const xd_choice_t *choice;
    xd_time_fn *time;
    const void *context;
    xd_timing_t *timing;
    xd_reason_t *reason;
    bool failed;
} decision_t;

static bool time_unless_known(void *context, xd_bytes_t *file) {
    decision_t *c = context;
    if (file->data && xd_is_timed((xd_timing_t[]){timing_in(*file)})) {
        *c->timing = timing_in(*file);
        return false;
    }
    const int built = c->timing->winner;
    c->failed = !c->time(c->context, c->timing, c->reason);
    if (c->failed || (c->timing->winner == built && !file->data))
        return false;
    if (file->data && c->timing->winner == timing_in(*file).winner) {
        memcpy(file->data + code_in(*file).size, c->timing, sizeof *c->timing);
        return true;
    }
    free(file->data);
    file->data = NULL;
    c->failed = !make_file(c->choice, c->timing, file, c->reason);
    return !c->failed;
}

bool xd_load_winner(const xd_choice_t *choice, xd_time_fn *time, const void *context,
                    xd_timing_t *timing, xd_loaded_t *loaded, xd_reason_t *reason) {
    if (!xd_may_generate_code(reason))
        return false;
    const int built = timing->winner;
    decision_t decision = {choice, time, context, timing, reason, false};
    xd_bytes_t file;
    char kind[XD_KIND_SIZE];
    xd_cache_revise(xd_history_kind(kind, choice->id, "llvm"), key_of(choice), time_unless_known,
                    &decision, &file);
    const bool done = !decision.failed &&
                      (timing->winner == built ||
                       xd_llvm_load(&choice->plans[timing->winner], code_in(file), loaded, reason));
    free(file.data);
    return done;
}

bool xd_load_uncached(const xd_plans_t *plans, xd_loaded_t *loaded, xd_reason_t *reason) {
    xd_bytes_t code;
    if (!xd_llvm_emit(plans, XD_LLVM_OBJECT, &code, reason))
        return false;
    const bool done = xd_llvm_load(plans, code, loaded, reason);
    free(code.data);
    return done;
}
