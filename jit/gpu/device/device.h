/* The one device that a process uses through each interface (CUDA or Vulkan), and the variants of
 * GEMM kernel that it offers. Devices and variants are static, and live as long as the process. Any
 * thread may call these functions. One that returns false has filled in `reason`, except where its
 * comment says otherwise. */
#ifndef XD_JIT_GPU_DEVICE_DEVICE_H
#define XD_JIT_GPU_DEVICE_DEVICE_H

#include "jit/gpu/device/seam.h"

#include <fenv.h>

/* How a kernel multiplies. */
typedef enum {
    XD_ENGINE_FMA,
    XD_ENGINE_DF64,
    XD_ENGINE_F16,  /* matrix instructions, for f32, f16 and bf16 */
    XD_ENGINE_DMMA, /* matrix instructions of f64 */
    XD_ENGINE_BLAS, /* the vendor's library, which takes strided batches with distinct C */
} xd_engine_t;

/* One way to run a tier's GEMMs. A shape gets the first of a tier's variants that suits it and
 * passes its probe. */
struct xd_variant {
    const xd_tier_t *tier;
    xd_engine_t engine;
    xd_data_t type;
    xd_output_t output;
    bool refined; /* see REFINED in shaders/common/constants.h */
    /* Names for xd_shader. `scan` is NULL unless the kernel scales its operands by the exponents
     * that shaders/common/scan.h finds. Both are NULL for the vendor's library. */
    const char *shader, *scan;
};

typedef struct {
    int threads;             /* in a block */
    int shared, most_shared; /* bytes of shared memory: static, and dynamic */
    int units;               /* this many blocks keep the device busy */
    int team, mm, mn, mk;    /* threads, m, n and k of the f16 matrix instruction */
    bool
        wide_rows; /* the rows of that instruction's operands must be aligned to 32 bytes, not 16 */
    int depth;     /* steps of k that a thread may take in one launch */
    int64_t work;  /* multiply-adds of f32 in one launch */
    int64_t range; /* bytes in one span of a launch */
    /* The driver takes seconds to compile unrolled code and gains nothing by it, so tiles are
     * small. */
    bool slow_compiler;
    bool exact; /* FMA kernels can give the CPU's bits */
} xd_limits_t;

typedef struct {
    bool tried, passed;
    xd_reason_t reason;
} xd_verdict_t;

/* Call after a build and probe, with `passed` set. Success and a refusal are final. Any other
 * failure, such as the driver's, says nothing about the kernel, so `tried` stays false and it is
 * tried again. */
static inline void xd_note_verdict(xd_verdict_t *verdict, const xd_reason_t *reason) {
    if (!verdict->passed)
        verdict->reason = *reason;
    verdict->tried = verdict->passed || reason->status == XD_ERROR_UNAVAILABLE;
}

/* Returns whether the kernel passed; if not, copies the recorded reason. */
static inline bool xd_tell_verdict(const xd_verdict_t *verdict, xd_reason_t *reason) {
    if (!verdict->passed)
        *reason = verdict->reason;
    return verdict->passed;
}

enum { XD_MAX_VARIANTS = 20, XD_LEASES = 4 };

struct xd_device {
    const char *interface;
    const xd_operations_t *operations; /* NULL if xd was built without the interface */
    const xd_variant_t *variants;      /* best first; they end with a NULL tier */

    const char *gemv_shaders[2], *fft_shader; /* gemv_shaders[] is indexed by real datatype */
    struct xd_fixed_kernel *fixed_kernels;    /* XD_FIXED_KERNELS of them */
    const char *stack_shaders[4];             /* by datatype: f64, f32, c64 and c32 */

    /* Filled in by operations->open. */
    char name[256], driver[256];
    bool software;
    int index, count;
    xd_limits_t limits;

    /* `tried` is set after the one attempt to open the device; `opened` and `failure` are its
     * outcome. `lost` is set by xd_device_lose, after `loss`. */
    atomic_bool tried, lost;
    bool opened;
    xd_reason_t failure, loss;
    /* See sleep.h. `asleep` is under its lock. */
    atomic_bool stays_awake;
    bool asleep;
    _Atomic int64_t failed_waking_ns;
    xd_verdict_t verdicts[XD_MAX_VARIANTS]; /* one for each variant; under the build lock */
    struct xd_lease *leases[XD_LEASES];
};

/* The most binades that a row of op(A) or a column of op(B) may span; 0 if the variant takes any
 * data. */
static inline int xd_variant_spread(const xd_variant_t *variant) {
    if (variant->engine == XD_ENGINE_DF64)
        return 80;
    if (variant->type == XD_DATATYPE_BF16 && variant->scan) /* all of f16's normal range */
        return 28;
    return variant->engine == XD_ENGINE_F16 && variant->refined ? 24 : 0;
}

/* Whether the variant rounds f32 operands to f16's precision. */
static inline bool xd_variant_is_reduced(const xd_variant_t *variant) {
    return variant->engine == XD_ENGINE_F16 && variant->type == XD_DATATYPE_F32 &&
           !variant->refined;
}

/* The bytes in one element of an operand. */
static inline int xd_variant_size(const xd_variant_t *variant, xd_operand_t operand) {
    return operand == XD_OPERAND_C ? xd_type_size(xd_output_type(variant->type, variant->output))
                                   : xd_type_size(variant->type);
}

/* The device's tier of this name, or NULL. */
const xd_tier_t *xd_device_tier(const xd_device_t *device, const char *name);

/* Opens the device on a helper thread, and waits. Later calls return the first attempt's
 * outcome. */
bool xd_device_open(xd_device_t *device, xd_reason_t *reason);

/* For operations->open: sets device->index and device->count. Of the `count` devices, the first
 * `best` are of the best kind. The index is XD_GPU_DEVICE if that is set, and else the local rank
 * modulo `best`. */
bool xd_device_choose(xd_device_t *device, int count, int best, xd_reason_t *reason);

/* Marks the device as lost for good. Every later xd_device_enter fails, and quotes the first such
 * reason. */
void xd_device_lose(xd_device_t *device, const xd_reason_t *reason);

/* A device scope: the time in which a thread may call the driver. Within it, cancellation is
 * disabled and the floating-point environment is the default one. The struct holds what to
 * restore. */
typedef struct {
    xd_device_t *device;
    fenv_t environment;
    int cancel_state;
    bool holds_exit;
} xd_device_scope_t;

/* Begins a device scope, for an open device, which it wakes for good. Fails if the device is lost,
 * if this process was forked from the one that opened it, or if this thread is already in a scope,
 * which only a signal handler can bring about. */
bool xd_device_enter(xd_device_t *device, xd_device_scope_t *scope, xd_reason_t *reason);
/* Like xd_device_enter, for a device that is known to be awake, and which may go to sleep later. */
bool xd_device_enter_briefly(xd_device_t *device, xd_device_scope_t *scope, xd_reason_t *reason);
/* Ends a scope that this thread has begun. */
void xd_device_leave(const xd_device_scope_t *scope);

/* Like xd_device_enter, but an exit waits for the scope to end. If the process is already exiting,
 * this returns false and leaves `reason` untouched, unless `needed` says that the CPU cannot take
 * the call. */
bool xd_device_enter_unless_exiting(xd_device_t *device, bool needed, xd_device_scope_t *scope,
                                    xd_reason_t *reason);

/* Fails unless the whole span is the device's memory. Call in a device scope. `known` caches the
 * allocation that was found last, which saves asking the driver; pass an empty range at first. */
bool xd_device_holds(const xd_device_t *device, xd_address_range_t span, xd_address_range_t *known,
                     xd_reason_t *reason);
/* Like xd_device_holds, for elements that need `alignment` bytes. The span must begin at a multiple
 * of that. */
bool xd_device_holds_elements(const xd_device_t *device, xd_address_range_t span, int64_t alignment,
                              xd_address_range_t *known, xd_reason_t *reason);

#endif
