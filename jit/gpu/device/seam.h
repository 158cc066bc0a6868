/* What a GPU interface supplies. Staging, tiling, probes and routing are written once above it.
 *
 * A function that returns false has filled in its reason, and has queued nothing. All but `open`,
 * `may_be_hardware` and `supports` are called between `enter` and `leave`, from any threads at
 * once. */
#ifndef XD_JIT_GPU_DEVICE_SEAM_H
#define XD_JIT_GPU_DEVICE_SEAM_H

#include "registry/chain.h"
#include "registry/problem/gemm/entry.h"

typedef struct xd_device xd_device_t;
typedef struct xd_variant xd_variant_t;
typedef struct xd_gpu_plan xd_gpu_plan_t;

/* Device memory has one flat space of addresses, of which 0 is none. */
typedef uintptr_t xd_address_t;

typedef struct {
    xd_address_t begin, end;
} xd_address_range_t;

typedef struct {
    xd_address_t address;
    void *host; /* of pinned memory, which both sides can reach */
    size_t bytes;
} xd_memory_t;

/* Work in one queue runs in order, maybe much later. One thread has it at a time. */
typedef struct {
    void *stream;  /* where its work goes now: its own, or the caller's */
    void *own;     /* from `open_queue` */
    void *library; /* the interface's to keep */
} xd_queue_t;

/* A point in a queue. Zeroed, it has been reached. */
typedef struct {
    void *handle;
    uint64_t serial;
} xd_mark_t;

#define WIDE(type, name) int64_t name
#define MODE(name, value) enum { XD_##name = (value) };
#include "shaders/common/arguments.h"
#undef ARGS
#undef MODE
#undef WIDE

enum { XD_BINDING_TABLE = XD_OPERANDS, XD_BINDING_EXPONENTS, XD_BINDINGS };

/* A kernel's arguments: the member for its family. `addresses` overlays the addresses with which
 * every family's struct begins; an entry is valid only for a binding that the family has. */
typedef union {
    struct GemmArgs gemm;
    struct GemvArgs gemv;
    struct FftArgs fft;
    int64_t addresses[XD_BINDINGS];
} xd_args_t;
_Static_assert(sizeof(xd_args_t) <= 128, "Vulkan promises only 128 bytes of push constants");

typedef struct {
    xd_args_t args;
    /* For each binding, all the memory that the launch may touch; empty if it touches none. */
    xd_address_range_t spans[XD_BINDINGS];
    int64_t blocks;
} xd_launch_t;

/* A scalar as the arguments hold it: the bits of an f64 for that type, and else of an f32. */
static inline int64_t xd_scalar_bits(xd_data_t type, double value) {
    uint32_t single;
    memcpy(&single, &(float){(float)value}, sizeof single);
    return type == XD_DATATYPE_F64 ? (int64_t)xd_bits(value) : single;
}

typedef struct {
    /* Runs once, on a thread of xd's own, and fills in the description and the limits. */
    bool (*open)(xd_device_t *device, xd_reason_t *reason);
    /* False if no such device can be hardware. Loads nothing. May be NULL. */
    bool (*may_be_hardware)(void);
    bool (*supports)(const xd_variant_t *variant, xd_reason_t *reason);

    /* These four may be NULL, where threads have no context and there is only one real queue. */
    bool (*enter)(xd_reason_t *reason);
    void (*leave)(void);
    bool (*open_queue)(xd_queue_t *queue, xd_reason_t *reason);
    bool (*owns_stream)(void *stream, xd_reason_t *reason);

    /* What is released or discarded has no work left that uses it. */
    bool (*allocate)(size_t bytes, bool pinned, xd_memory_t *memory, xd_reason_t *reason);
    bool (*release)(const xd_memory_t *memory, xd_reason_t *reason);
    /* The allocation of this device that holds an address; else XD_ERROR_PLACEMENT. */
    bool (*locate)(xd_address_t address, xd_address_range_t *allocation, xd_reason_t *reason);
    /* Whether the allocation that begins here is a mapping, which a program may have put behind
     * another on purpose. NULL if there are none. */
    bool (*is_mapping)(xd_address_t address);

    bool (*copy)(xd_queue_t *queue, xd_address_t to, xd_address_t from, size_t bytes,
                 xd_reason_t *reason);
    /* With zeros. The span begins and ends at multiples of 4. */
    bool (*fill)(xd_queue_t *queue, xd_address_range_t span, xd_reason_t *reason);

    /* A `kernel` that `build` has set is discarded even if the build failed. */
    bool (*build)(const xd_gpu_plan_t *plan, void **kernel, xd_reason_t *reason);
    void (*discard)(void *kernel);
    /* Its code as text, from malloc. NULL if the interface has none to show. */
    bool (*list)(const xd_gpu_plan_t *plan, char **code, xd_reason_t *reason);
    bool (*launch)(xd_queue_t *queue, const xd_gpu_plan_t *plan, void *kernel,
                   const xd_launch_t *launch, xd_reason_t *reason);

    /* Moves a mark to the end of the queue; makes the queue's later work wait for a mark; waits on
     * the host or, if `reached` is given, only looks; and frees a mark. `follow` and `forget` may
     * be NULL. */
    bool (*record)(xd_queue_t *queue, xd_mark_t *mark, xd_reason_t *reason);
    bool (*follow)(xd_queue_t *queue, const xd_mark_t *mark, xd_reason_t *reason);
    bool (*wait)(const xd_mark_t *mark, bool *reached, xd_reason_t *reason);
    void (*forget)(xd_mark_t *mark);
    /* Waits for a queue or, given NULL, for all of the device's work, the program's too. */
    bool (*finish)(xd_queue_t *queue, xd_reason_t *reason);
} xd_operations_t;

#endif
