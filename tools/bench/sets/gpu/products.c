/* The sets that need a GPU: resident operands against cuBLAS, and automatic routing against the
 * CPU. */
#include "../../harness/own.h"
#include "../../harness/resident.h"
#include "../../peers/peers.h"
#include "../sets.h"

#include <stdlib.h>

size_t gpu_pool_bytes = 512 << 20;

bool has_gpu(xd_placement_t placement) {
    const xd_caps_t *caps = xd_caps();
    const bool cuda =
        placement == XD_PLACEMENT_CUDA || (placement == XD_PLACEMENT_DEVICE && caps->cuda.usable);
    const xd_device_caps_t *device = cuda ? &caps->cuda : &caps->vulkan;
    const char *software = getenv("XD_GPU_SOFTWARE");
    const bool admitted = device->usable && (!device->software || (software && *software == '1'));
    if (admitted)
        printf("  on %s, %s\n", device->name, device->driver);
    else
        printf("  skipped: %s\n", device->usable ? "the only device is software" : device->reason);
    return admitted;
}

static void run_resident(const contestant_t *self, const work_t *w, long repeats) {
    const resident_t *r = self->state;
    while (repeats-- > 0)
        require(xd_gemm_strided(r->operands[0], r->strides[0], r->operands[1], r->strides[1],
                                r->operands[2], r->strides[2], w->count, r->handle) == XD_OK);
    require(xd_device_wait(r->placement) == XD_OK);
}

/* The bandwidth roof: copies on the device that move as many bytes as reading A, B and C and
 * writing C would. */
static void run_copies(const contestant_t *self, const work_t *w, long repeats) {
    const resident_t *r = self->state;
    const size_t a = bytes_of(w, 0), b = bytes_of(w, 1), c = bytes_of(w, 2);
    const size_t part = a < b ? (a < c ? a : c) : (b < c ? b : c);
    for (; repeats > 0; repeats--)
        for (size_t left = (a + b) / 2 + c, turn = 0; left > 0; turn++) {
            const size_t bytes = left < part ? left : part;
            require(xd_device_copy(r->operands[2], r->operands[turn % 2], bytes) == XD_OK);
            left -= bytes;
        }
    require(xd_device_wait(r->placement) == XD_OK);
}

void race_resident(const set_t *set, xd_gemm_shape_t shape) {
    shape.datatype = set->type; /* the set requires a tier that has only this type */
    work_t work = set->batched ? stream_work(shape, gpu_pool_bytes) : single_work(shape, 0);
    const xd_gemm_desc_t desc = {sizeof desc, shape, .placement = set->gpu};
    const contestant_t own = {"xd", run_resident, .state = xd_gemm_dispatch_desc(&desc, NULL)};
    if (!own.state) {
        printf("  %s is skipped: %s\n", work.label, xd_last_error());
        free_work(&work);
        return;
    }
    lineup_t lineup = {{resident_contestant(own, &work, set->gpu)}, .count = 1};
    add_cublas(&lineup, &work);
    if (work.count > 1)
        lineup.roof = (contestant_t){"copy", run_copies, .state = lineup.contestants[0].state,
                                     .unchecked = true};
    race(&lineup, &work, xd_gemm_tier(own.state));
}

static xd_gemm_xfn_t no_kernel(xd_xgemm_shape_t shape, unsigned flags, unsigned prefetch) {
    (void)shape, (void)flags, (void)prefetch;
    return NULL;
}

/* xd, kept on the CPU. A dispatch that names a backend never uses a GPU, and this backend has no
 * kernel, so every shape falls to xd's CPU tiers. */
static contestant_t on_the_cpu(const work_t *work) {
    contestant_t contestant = own_contestant(work);
    contestant.name = "xd on the CPU";
    contestant.state = xd_gemm_dispatch_rt(&work->shape, NULL,
                                           &(xd_gemm_backend_t){.xgemm_dispatch = no_kernel}, NULL);
    require(xd_gemm_promote(contestant.state) == XD_OK);
    return contestant;
}

/* Races one product, and then a batch if the shape is small enough. */
void race_routed(const set_t *set, xd_gemm_shape_t shape) {
    for (int batch = 0; batch <= (shape.m <= 256); batch++) {
        work_t work = batch ? stream_work(shape, gpu_pool_bytes / 8) : single_work(shape, 0);
        lineup_t lineup = {
            {own_contestant(&work), on_the_cpu(&work)}, 2, .threaded = set->threaded};
        race(&lineup, &work, xd_gemm_tier(lineup.contestants[0].state));
    }
}
