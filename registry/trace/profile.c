#include "registry/trace/profile.h"

#include "registry/base/clock.h"
#include "registry/trace/trace.h"

#include <inttypes.h>
#include <stdatomic.h>

static _Atomic uint64_t counts[XD_STAGES], nanoseconds[XD_STAGES];
static atomic_bool has_samples;

void xd_profile_add(xd_stage_t stage, double start) {
    if (!xd_profiling())
        return;
    counts[stage]++;
    nanoseconds[stage] += (uint64_t)(xd_now() - start);
    has_samples = true;
}

__attribute__((destructor)) static void print_profile(void) {
    static const char *const names[XD_STAGES] = {"build", "probe", "stage_in", "kernel",
                                                 "stage_out"};
    for (int stage = 0; has_samples && stage < XD_STAGES; stage++)
        xd_trace_line("profile", NULL, "stage=%s count=%" PRIu64 " us=%" PRIu64, names[stage],
                      (uint64_t)counts[stage], nanoseconds[stage] / 1000);
}
