/* The entry point of the summary as data. */
#include <xd/unstable/summary.h>

#include "lib/api/runtime.h"

xd_summary_t *xd_summary(xd_registry_t *registry) {
    (void)xd_start_failure(); /* sets up the lock for a fork; after a failure there are no rows */
    xd_summary_t *summary = xd_take_summary(xd_registry_or_default(registry));
    if (!summary)
        xd_fail(XD_ERROR_MEMORY, "out of memory for a summary");
    return summary;
}
