/* What the entry points of the driver share: devices, contexts and handles. Call with the lock of
 * control.h held, which ENTER takes. Errors are returned as a CUresult. */
#ifndef XD_TESTS_CUDA_DRIVER_H
#define XD_TESTS_CUDA_DRIVER_H

#include "tests/support/cuda/control.h"

enum {
    MAX_DEVICES = 8,
    MAX_BLOCK_THREADS = 1024,
    DEFAULT_SHARED_BYTES = 48 << 10,
};

typedef struct {
    int arch, shared_bytes, single_to_double, gibibytes;
} model_t;

/* The GPU model that every device poses as; NULL until cuInit has succeeded. */
extern const model_t *model;

bool is_device(CUdevice device);

/* What an entry point requires. Each level includes those before it. NEEDS_HEALTH means that there
 * is no sticky error. */
typedef enum { NEEDS_NOTHING, NEEDS_INIT, NEEDS_HEALTH, NEEDS_CONTEXT } needs_t;

CUresult check_state(needs_t needs);
CUresult admit(const char *function, needs_t needs);

#define TRY(call)                                                                                  \
    do {                                                                                           \
        const CUresult error = (call);                                                             \
        if (error)                                                                                 \
            return error;                                                                          \
    } while (0)

/* Starts every entry point. */
#define ENTER(needs)                                                                               \
    LOCK();                                                                                        \
    TRY(admit(__func__, needs))

/* Sets the name under which `misuse` reports. `admit` sets it too. */
void name_entry_point(const char *function);

/* Reports a fault in the arguments of the current entry point, and returns `code`. */
CUresult misuse(CUresult code, const char *text);

/* The device of this thread's context, or -1 if it has none that is retained. */
int current_device(void);
CUcontext context_of(int device);

typedef enum { UNUSED, STREAM, EVENT, MODULE, FUNCTION, GRAPH, EXECUTABLE } kind_t;

/* Every handle but a context's points to an object_t. */
typedef struct {
    kind_t kind;
    int device;
    void *body;
    void (*destroy)(void *body);
} object_t;

/* Creates an object in the current context, and returns its handle. The object owns `body`. */
void *create_object(kind_t kind, void *body, void (*destroy)(void *body));

/* Reports a fault unless the handle is live and of this kind. */
CUresult find_object(void *handle, kind_t kind, object_t **object);
void destroy_object(object_t *object);
void destroy_objects(int device);

/* find_object, and then destroy_object. */
CUresult destroy_handle(void *handle, kind_t kind);

#endif
