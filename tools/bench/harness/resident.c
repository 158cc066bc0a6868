#include "resident.h"

#include <stdlib.h>

static void transfer_c(const contestant_t *self, const work_t *work, bool to_host) {
    const resident_t *r = self->state;
    const xd_status_t status = to_host
                                   ? xd_device_read(work->c, r->operands[2], bytes_of(work, 2))
                                   : xd_device_write(r->operands[2], work->c, bytes_of(work, 2));
    require(status == XD_OK && xd_device_wait(r->placement) == XD_OK);
}

static void release(void *state) {
    for (int x = 0; x < 3; x++)
        require(xd_device_free(((resident_t *)state)->operands[x]) == XD_OK);
    free(state);
}

contestant_t resident_contestant(contestant_t contestant, const work_t *work,
                                 xd_placement_t placement) {
    const void *const host[3] = {work->a, work->b, work->c};
    resident_t *resident = allocate(sizeof *resident);
    *resident = (resident_t){.placement = placement, .handle = contestant.state};
    for (int x = 0; x < 3; x++) {
        resident->operands[x] = xd_device_alloc(placement, bytes_of(work, x));
        require(resident->operands[x]);
        require(xd_device_write(resident->operands[x], host[x], bytes_of(work, x)) == XD_OK);
        resident->strides[x] = (int64_t)work->elements[x] / work->count;
    }
    contestant.state = resident;
    contestant.transfer_c = transfer_c;
    contestant.release = release;
    return contestant;
}
