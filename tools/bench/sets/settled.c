/* The kernel on which a shape settles, against the generic kernel. No call asks for the generic
 * kernel by name, so that one runs in a second copy of libxd, which has settings of its own. */
#include "../harness/own.h"
#include "../harness/roof.h"
#include "../peers/peers.h"
#include "sets.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <unistd.h>

/* The dynamic loader would not load the same file twice, so this copies it to one in memory. */
static void *open_generic_copy(void) {
    Dl_info own;
    const int from = dladdr(xd_version(), &own) ? open(own.dli_fname, O_RDONLY) : -1;
    const int copy = memfd_create("libxd", 0);
    if (from < 0 || copy < 0 || sendfile(copy, from, NULL, INT_MAX) <= 0)
        die("libxd cannot be copied");
    close(from);
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", copy);
    require(xd_isa()); /* the first copy has now read its settings */
    setenv("XD_GEMM_BACKEND", "generic", 1);
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!library)
        die("%s", dlerror());
    return library;
}

static void run_through(const contestant_t *self, const work_t *w, long repeats) {
    __typeof__(xd_gemm_call) *call = (__typeof__(xd_gemm_call) *)self->function;
    while (repeats-- > 0)
        call(self->state, w->a, w->b, w->c);
}

void run_settled(const shapes_t *list) {
    void *copy = open_generic_copy();
    __typeof__(xd_gemm_dispatch_desc) *dispatch =
        (__typeof__(xd_gemm_dispatch_desc) *)function_in(copy, "xd_gemm_dispatch_desc");
    __typeof__(xd_gemm_tier) *tier = (__typeof__(xd_gemm_tier) *)function_in(copy, "xd_gemm_tier");
    for (int i = 0; i < list->count; i++) {
        work_t work = single_work(list->shapes[i], 0);
        const xd_gemm_desc_t desc = desc_of(work.shape);
        xd_gemm_config_t *generic = dispatch(&desc, NULL);
        lineup_t lineup = {{own_contestant(&work),
                            {"xd generic", run_through, NULL, function_in(copy, "xd_gemm_call"),
                             .state = generic}},
                           2,
                           .roof = fma_roof()};
        race(&lineup, &work, xd_gemm_tier(lineup.contestants[0].state));
        if (strcmp(tier(generic), "generic") != 0)
            die("the second copy of libxd has left the generic kernel");
    }
}
