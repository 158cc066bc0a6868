/* The entry points for the number of threads, with the two by which the drop-in BLAS marks its
 * calls. */
#include <xd/threads.h>

#include "registry/base/error.h"
#include "registry/base/settings.h"
#include "registry/host/thread_count.h"

#include <xd/unstable/blas.h>

xd_status_t xd_set_num_threads(int count) {
    if (count < 0 || count > XD_MAX_THREADS)
        return xd_fail(XD_ERROR_ARGUMENT, "count is %d, but must be from 0 to %d", count,
                       XD_MAX_THREADS);
    xd_override_thread_count(count);
    return XD_OK;
}

int xd_get_num_threads(void) {
    return xd_thread_count().count;
}

const char *xd_num_threads_source(void) {
    return xd_thread_count().source;
}

int xd_blas_enter(void) {
    return xd_set_in_drop_in(true);
}

void xd_blas_leave(int outer) {
    xd_set_in_drop_in(outer);
}
