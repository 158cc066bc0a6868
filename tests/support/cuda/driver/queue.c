#include "tests/support/cuda/driver/queue.h"

#include <fenv.h>
#include <stdlib.h>

#include "tests/support/cuda/driver/capture.h"
#include "tests/support/cuda/driver/graph.h"

typedef struct {
    ticket_t ticket;
    stream_t stream; /* as it was before this operation, since it may be destroyed meanwhile */
    work_t work;
    bool due, queried;
} operation_t;

/* In the order of their tickets. */
static operation_t *pending;
static size_t pending_count;

ticket_t submit(stream_t *stream, work_t work) {
    static ticket_t issued;
    if (stream->capture) {
        capture_work(stream, work);
        return 0;
    }
    pending = grow(pending, pending_count, sizeof *pending);
    pending[pending_count++] = (operation_t){.ticket = ++issued, .stream = *stream, .work = work};
    return stream->last = issued;
}

static int compare(const void *key, const void *element) {
    const ticket_t wanted = *(const ticket_t *)key, found = ((const operation_t *)element)->ticket;
    return (wanted > found) - (wanted < found);
}

static operation_t *find(ticket_t ticket) {
    return pending ? bsearch(&ticket, pending, pending_count, sizeof *pending, compare) : NULL;
}

static void make_due(ticket_t ticket) {
    operation_t *operation = find(ticket);
    if (operation)
        operation->due = true;
}

/* Dependencies only point backwards, so one pass finds them all. */
static void make_dependencies_due(void) {
    bool later_is_due[MAX_DEVICES][LEGACY + 1] = {{false}};
    for (size_t i = pending_count; i-- > 0;) {
        operation_t *operation = &pending[i];
        const stream_kind_t kind = operation->stream.kind;
        bool *later = later_is_due[operation->stream.device];
        if ((kind == BLOCKING && later[LEGACY]) || (kind == LEGACY && later[BLOCKING]))
            operation->due = true;
        if (operation->due) {
            later[kind] = true;
            make_due(operation->stream.last);
            make_due(operation->work.awaited);
        }
    }
}

static CUresult run_due(void) {
    make_dependencies_due();
    /* A device has a floating-point environment of its own. */
    fenv_t callers;
    fegetenv(&callers);
    fesetenv(FE_DFL_ENV);
    size_t kept = 0;
    for (size_t i = 0; i < pending_count; i++) {
        const work_t *work = &pending[i].work;
        if (!pending[i].due) {
            pending[kept++] = pending[i];
            continue;
        }
        if (work->run && !sticky_error())
            work->run(work->arguments);
        (work->release ? work->release : free)(work->arguments);
    }
    pending_count = kept;
    fesetenv(&callers);
    return sticky_error();
}

CUresult finish(ticket_t ticket) {
    make_due(ticket);
    return run_due();
}

CUresult finish_device(int device) {
    for (size_t i = 0; i < pending_count; i++)
        pending[i].due = pending[i].stream.device == device;
    return run_due();
}

CUresult query(ticket_t ticket) {
    operation_t *operation = find(ticket);
    if (!operation || operation->queried)
        return finish(ticket);
    operation->queried = true;
    return CUDA_ERROR_NOT_READY;
}

CUresult check_unused(const void *resource) {
    for (size_t i = 0; i < pending_count; i++)
        if (pending[i].work.uses[0] == resource || pending[i].work.uses[1] == resource)
            return misuse(CUDA_ERROR_ILLEGAL_ADDRESS, "pending work still uses it");
    forget_in_graphs(resource);
    return CUDA_SUCCESS;
}

long stand_in_pending(void) {
    LOCK();
    long count = 0;
    /* After a sticky error nothing will run. */
    for (size_t i = 0; i < pending_count && !sticky_error(); i++)
        count += pending[i].work.run != NULL;
    return count;
}
