/* The operations that a GPU interface (CUDA or Vulkan) supplies. Staging, tiling, probes and
 * routing are written once, on top of them.
 *
 * An operation that returns false has filled in `reason`, and has queued nothing. All but `open`,
 * `may_be_hardware`, `sleep`, `wake` and `supports` are called between `enter` and `leave`, and
 * several threads may call them at once. `supports`, `build` and `list` are called under the build
 * lock. */
#ifndef XD_JIT_GPU_DEVICE_SEAM_H
#define XD_JIT_GPU_DEVICE_SEAM_H

#include "registry/chain.h"
#include "registry/problem/gemm/entry.h"

#include <assert.h>

typedef struct xd_device xd_device_t;
typedef struct xd_variant xd_variant_t;
typedef struct xd_gpu_plan xd_gpu_plan_t;

/* An address in the device's one flat address space. 0 is the null address. */
typedef uintptr_t xd_address_t;

typedef struct {
    xd_address_t begin, end;
} xd_address_range_t;

typedef struct {
    xd_address_t address;
    void *host; /* the host's pointer to pinned memory; else NULL */
    size_t bytes;
} xd_memory_t;

/* Work in one queue runs in order, but asynchronously. Only one thread uses a queue at a time. */
typedef struct {
    void *stream;  /* where work goes now: `own`, or the program's stream */
    void *own;     /* the stream that `open_queue` made */
    void *library; /* the interface's own state, such as a cuBLAS handle */
} xd_queue_t;

/* A point in a queue, like a CUDA event. A zeroed mark counts as reached. */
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

/* A binding is a range of memory that a kernel uses: A, B and C, and then GEMM's table,
 * exponents and bias. */
enum { XD_BINDING_TABLE = XD_OPERANDS, XD_BINDING_EXPONENTS, XD_BINDING_BIAS, XD_BINDINGS };

/* A kernel's arguments: the member for its family. `addresses` overlays the addresses with which
 * every family's struct begins; an entry is valid only for a binding that the family has. */
typedef union {
    struct GemmArgs gemm;
    struct GemvArgs gemv;
    struct FftArgs fft;
    struct SolveArgs solve;
    struct OperatorArgs bound;
    int64_t addresses[XD_BINDING_BIAS]; /* that of the bias is gemm.epilogue.bias */
} xd_args_t;

/* All that Vulkan promises for push constants. */
enum { XD_PUSHED_BYTES = 128 };
static_assert(offsetof(xd_args_t, gemm.epilogue) == XD_PUSHED_BYTES &&
                  sizeof(struct GemvArgs) <= XD_PUSHED_BYTES &&
                  sizeof(struct FftArgs) <= XD_PUSHED_BYTES,
              "only the values of an epilogue are not pushed");

typedef struct {
    xd_args_t args;
    /* For each binding, all the memory that the launch may touch; empty if it touches none. */
    xd_address_range_t spans[XD_BINDINGS];
    int64_t blocks;
} xd_launch_t;

/* A scalar as the arguments hold it: the bits of an f64 for f64 and c64, and else of an f32. */
static inline int64_t xd_scalar_bits(xd_data_t type, double value) {
    uint32_t single;
    memcpy(&single, &(float){(float)value}, sizeof single);
    return xd_type(type)->lane == XD_DATATYPE_F64 ? (int64_t)xd_bits(value) : single;
}

typedef struct {
    /* Runs once, on a thread of xd's own, and fills in the device's description and limits. */
    bool (*open)(xd_device_t *device, xd_reason_t *reason);
    /* Returns false if the interface can only have software devices here. Loads no library. May be
     * NULL. */
    bool (*may_be_hardware)(void);
    /* Whether the device and the settings allow a variant. It may load the libraries that one
     * needs. */
    bool (*supports)(const xd_variant_t *variant, xd_reason_t *reason);

    /* `sleep` gives up all that the process holds on the device, and `wake` undoes that; see
     * sleep.h. Kernels stay valid, and `discard` may be called in between. Both are called outside
     * `enter` and `leave`, on a thread of xd's own, and `sleep` with no buffer, queue or mark left.
     * An open device is awake. A failed `wake` leaves it asleep. */
    void (*sleep)(void);
    bool (*wake)(xd_reason_t *reason);
    /* Undoes `open_queue`, for an idle queue. May be NULL. */
    void (*close_queue)(xd_queue_t *queue);

    /* These four may be NULL if threads have no context and all work goes to one real queue.
     * `enter` and `leave` make the device current on this thread and undo that; `open_queue` sets
     * queue->own; `inspect_stream` checks that a stream of the program's, which is NULL for the
     * default one, belongs to the device and may be used now, and tells whether it is capturing its
     * work into a graph instead of running it. */
    bool (*enter)(xd_reason_t *reason);
    void (*leave)(void);
    bool (*open_queue)(xd_queue_t *queue, xd_reason_t *reason);
    bool (*inspect_stream)(void *stream, bool *capturing, xd_reason_t *reason);

    /* `pinned` memory is host memory that the device can copy from and to. */
    bool (*allocate)(size_t bytes, bool pinned, xd_memory_t *memory, xd_reason_t *reason);
    /* Likewise, for a queue whose stream is capturing. The graph owns the memory. NULL if the
     * interface has no graphs. */
    bool (*allocate_for_graph)(xd_queue_t *queue, size_t bytes, bool pinned, xd_memory_t *memory,
                               xd_reason_t *reason);
    /* No queued work may still use the memory. */
    bool (*release)(const xd_memory_t *memory, xd_reason_t *reason);
    /* Finds the allocation of this device that holds an address, or fails with
     * XD_ERROR_PLACEMENT. */
    bool (*locate)(xd_address_t address, xd_address_range_t *allocation, xd_reason_t *reason);
    /* Whether the allocation that begins here is a virtual memory mapping, which a program may have
     * placed directly after another so that one operand spans both. NULL if the interface has
     * none. */
    bool (*is_mapping)(xd_address_t address);
    /* Sets `answer` to whether an address lies in memory that the host cannot read, of any device
     * of this interface. Managed memory does not. */
    bool (*is_device_only)(xd_address_t address, bool *answer, xd_reason_t *reason);

    bool (*copy)(xd_queue_t *queue, xd_address_t to, xd_address_t from, size_t bytes,
                 xd_reason_t *reason);
    /* Fills a span with zeros. The span begins and ends at multiples of 4. */
    bool (*fill)(xd_queue_t *queue, xd_address_range_t span, xd_reason_t *reason);

    /* If this sets `*kernel`, the caller must discard it, even if the build failed. */
    bool (*build)(const xd_gpu_plan_t *plan, void **kernel, xd_reason_t *reason);
    /* No queued work may still use the kernel. */
    void (*discard)(void *kernel);
    /* Returns a plan's code as text, which the caller frees. NULL if the interface has no code to
     * show. */
    bool (*list)(const xd_gpu_plan_t *plan, char **code, xd_reason_t *reason);
    bool (*launch)(xd_queue_t *queue, const xd_gpu_plan_t *plan, void *kernel,
                   const xd_launch_t *launch, xd_reason_t *reason);

    /* Moves a mark to the current end of the queue. */
    bool (*record)(xd_queue_t *queue, xd_mark_t *mark, xd_reason_t *reason);
    /* Makes the queue's later work wait for a mark. May be NULL. */
    bool (*follow)(xd_queue_t *queue, const xd_mark_t *mark, xd_reason_t *reason);
    /* Blocks until a mark is reached or, if `reached` is not NULL, only reports whether it has
     * been. */
    bool (*wait)(const xd_mark_t *mark, bool *reached, xd_reason_t *reason);
    /* Frees a mark. May be NULL. */
    void (*forget)(xd_mark_t *mark);
    /* Waits for a queue or, given NULL, for all of the device's work, the program's too. */
    bool (*finish)(xd_queue_t *queue, xd_reason_t *reason);
} xd_operations_t;

#endif
