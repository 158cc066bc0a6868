/* The one device that a process uses through an interface, and its kinds of kernel. */
#ifndef XD_JIT_GPU_DEVICE_DEVICE_H
#define XD_JIT_GPU_DEVICE_DEVICE_H

#include "jit/gpu/device/seam.h"

#include <fenv.h>

typedef enum {
    XD_ENGINE_FMA,
    XD_ENGINE_DF64,
    XD_ENGINE_F16,  /* matrix instructions, for f32 and the halves */
    XD_ENGINE_DMMA, /* matrix instructions of f64 */
    XD_ENGINE_BLAS, /* the vendor's library, which takes strided batches with distinct C */
} xd_engine_t;

/* Of a tier's variants, a shape gets the first that suits it and passes its probe. */
struct xd_variant {
    const xd_tier_t *tier;
    xd_engine_t engine;
    xd_data_t type;
    xd_output_t output;
    bool refined;              /* see REFINED in shaders/common/constants.h */
    const char *shader, *scan; /* the second only if it scales its lines */
};

typedef struct {
    int threads;             /* in a block */
    int shared, most_shared; /* bytes of it: declared in a kernel, and asked for at its launch */
    int units;               /* as many blocks keep it busy */
    int team, mm, mn, mk;    /* the threads and the sizes of its f16 matrix instruction */
    int depth;               /* steps of k that a thread may take in one launch */
    int64_t work;            /* multiply-adds of f32 in one launch */
    int64_t range;           /* bytes in one span of a launch */
    bool slow_compiler;      /* its compiler takes seconds over unrolled code, and gains nothing */
    bool exact;              /* its FMA kernels can give the CPU's bits */
} xd_limits_t;

typedef struct {
    bool tried, passed;
    xd_reason_t reason;
} xd_verdict_t;

/* After a try. A failure of the driver says nothing of the kernel, which then gets another. */
static inline void xd_note_verdict(xd_verdict_t *verdict, const xd_reason_t *reason) {
    if (!verdict->passed)
        verdict->reason = *reason;
    verdict->tried = verdict->passed || reason->status == XD_ERROR_UNAVAILABLE;
}

static inline bool xd_tell_verdict(const xd_verdict_t *verdict, xd_reason_t *reason) {
    if (!verdict->passed)
        *reason = verdict->reason;
    return verdict->passed;
}

enum { XD_MAX_VARIANTS = 12, XD_LEASES = 4 };

struct xd_device {
    const char *interface;
    const xd_operations_t *operations; /* NULL if xd was built without the interface */
    const xd_variant_t *variants;      /* best first; they end with a NULL tier */

    const char *gemv_shaders[2], *fft_shader; /* the first by datatype */
    struct xd_fixed_kernel *fixed_kernels;    /* XD_FIXED_KERNELS of them */

    /* From `open`. */
    char name[256], driver[256];
    bool software;
    int index, count;
    xd_limits_t limits;

    atomic_bool tried, lost;
    bool opened;
    xd_reason_t failure, loss;
    xd_verdict_t verdicts[XD_MAX_VARIANTS]; /* under the lock of builds */
    struct xd_lease *leases[XD_LEASES];
};

/* The most binades that a line may span; 0 if the variant takes any data. */
static inline int xd_variant_spread(const xd_variant_t *variant) {
    if (variant->engine == XD_ENGINE_DF64)
        return 80;
    if (variant->type == XD_DATATYPE_BF16 && variant->scan) /* all of f16's normal range */
        return 28;
    return variant->engine == XD_ENGINE_F16 && variant->refined ? 24 : 0;
}

static inline bool xd_variant_is_reduced(const xd_variant_t *variant) {
    return variant->engine == XD_ENGINE_F16 && variant->type == XD_DATATYPE_F32 &&
           !variant->refined;
}

static inline int xd_variant_size(const xd_variant_t *variant, xd_operand_t operand) {
    return operand == XD_OPERAND_C ? xd_type_size(xd_output_type(variant->type, variant->output))
                                   : xd_type_size(variant->type);
}

/* The device's tier of this name, or NULL. */
const xd_tier_t *xd_device_tier(const xd_device_t *device, const char *name);

/* Opens it, unless that has been tried. Any thread may call this. */
bool xd_device_open(xd_device_t *device, xd_reason_t *reason);

/* For `open`: sets the device's `index` and `count`, by the setting or else by the local rank,
 * among `count` devices of which the first `best` are of the best kind. */
bool xd_device_choose(xd_device_t *device, int count, int best, xd_reason_t *reason);

/* Turns it off for good. */
void xd_device_lose(xd_device_t *device, const xd_reason_t *reason);

/* A thread's stay with a driver, safe from cancellation and floating-point traps. */
typedef struct {
    xd_device_t *device;
    fenv_t environment;
    int cancel_state;
    bool holds_exit;
} xd_device_scope_t;

/* For an open device. Fails if it is lost, if this process was forked from the one that opened it,
 * or if this thread is already inside a driver, which only a signal handler can bring about. */
bool xd_device_enter(xd_device_t *device, xd_device_scope_t *scope, xd_reason_t *reason);
void xd_device_leave(const xd_device_scope_t *scope);

/* The same, for a visit that an exit waits for. Once the process is exiting, it fails with no
 * reason, unless the visit is `needed`. */
bool xd_device_enter_unless_exiting(xd_device_t *device, bool needed, xd_device_scope_t *scope,
                                    xd_reason_t *reason);

/* Fails unless the whole span is the device's memory. `known` is one of its allocations, or empty,
 * and saves asking the driver. */
bool xd_device_holds(const xd_device_t *device, xd_address_range_t span, xd_address_range_t *known,
                     xd_reason_t *reason);

#endif
