/* Bound operators on the CUDA device, against cuBLAS's dense product and a copy. The data is one
 * wide row-major matrix, as a flux-reconstruction code keeps it on a GPU. */
#include "../gpu.h"

#include "../../harness/resident.h"
#include "../../peers/peers.h"
#include "../operators.h"

#include <stdlib.h>

static void run_bound(const contestant_t *self, const work_t *work, long repeats) {
    const resident_t *r = self->state;
    (void)work;
    while (repeats-- > 0)
        require(xd_gemm_call_packed(r->handle, r->operands[0], r->operands[2]) == XD_OK);
    require(xd_device_wait(XD_PLACEMENT_CUDA) == XD_OK);
}

static size_t moved_bytes(const work_t *work) {
    return bytes_of(work, 0) + bytes_of(work, 2);
}

/* Copies one half of a buffer to the other, which moves as many bytes as the operator does. */
static void run_copy(const contestant_t *self, const work_t *work, long repeats) {
    const size_t half = moved_bytes(work) / 2;
    while (repeats-- > 0)
        require(xd_device_copy((char *)self->state + half, self->state, half) == XD_OK);
    require(xd_device_wait(XD_PLACEMENT_CUDA) == XD_OK);
}

static void race_operator(const char *name, const operator_t *s) {
    enum { LINE = 32 }; /* columns; rows begin at multiples of 256 bytes */
    const size_t lines = gpu_pool_bytes / (sizeof(double) * LINE * (size_t)(s->rows + s->cols));
    const application_t how = {XD_DATATYPE_F64, LINE * (int)(lines + 1), .beta = 0};
    work_t work = operator_work(s, how, 0);
    describe_operator(&work, name, s, how);
    const xd_gemm_desc_t desc = {sizeof desc, work.shape, .placement = XD_PLACEMENT_CUDA};
    const xd_gemm_config_t *config = xd_gemm_dispatch_desc(&desc, NULL);
    xd_gemm_packed_t *packed = config ? xd_gemm_bind_b(config, work.b) : NULL;
    void *copied = packed ? xd_device_alloc(XD_PLACEMENT_CUDA, moved_bytes(&work)) : NULL;
    require(copied && xd_device_zero(copied, moved_bytes(&work)) == XD_OK);
    const contestant_t own = {"xd", run_bound, .state = packed};
    lineup_t lineup = {{resident_contestant(own, &work, XD_PLACEMENT_CUDA)},
                       1,
                       .roof = {"copy", run_copy, .state = copied, .unchecked = true}};
    add_cublas(&lineup, &work);
    race(&lineup, &work, xd_gemm_tier_packed(packed));
    xd_gemm_release_packed(packed);
    require(xd_device_free(copied) == XD_OK);
}

void run_resident_operators(const shapes_t *shapes) {
    char name[NAME_SIZE];
    operator_t s;
    (void)shapes;
    for (int i = 0; solver_operator(i, name, &s); i++) {
        race_operator(name, &s);
        free(s.values);
    }
}
