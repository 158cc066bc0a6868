#include "lib/cpu/kernel.h"

extern const xd_cpu_kernel_t xd_avx512_f64, xd_avx512_f32, xd_avx2_f64, xd_avx2_f32, xd_neon_f64,
    xd_neon_f32, xd_scalar_f64, xd_scalar_f32, xd_unfused_f64, xd_unfused_f32;

/* By ISA and datatype. */
static const xd_cpu_kernel_t *const kernels[XD_ISA_COUNT][2] = {
#if defined(__x86_64__)
    [XD_ISA_AVX512] = {&xd_avx512_f64, &xd_avx512_f32},
    [XD_ISA_AVX2] = {&xd_avx2_f64, &xd_avx2_f32},
    [XD_ISA_UNFUSED] = {&xd_unfused_f64, &xd_unfused_f32},
#elif defined(__aarch64__)
    [XD_ISA_NEON] = {&xd_neon_f64, &xd_neon_f32},
#endif
    [XD_ISA_SCALAR] = {&xd_scalar_f64, &xd_scalar_f32},
};

static const xd_isa_t *selected;

void xd_cpu_select(const xd_isa_t *isa) {
    selected = isa;
}

const xd_isa_t *xd_cpu_isa(void) {
    return selected;
}

const xd_cpu_kernel_t *xd_cpu_kernel(xd_data_t type) {
    return kernels[selected->id][type];
}
