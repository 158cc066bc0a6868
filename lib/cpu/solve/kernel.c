#include "lib/cpu/solve/kernel.h"

extern const xd_solve_kernel_t xd_solve_avx512_f64, xd_solve_avx512_f32, xd_solve_avx2_f64,
    xd_solve_avx2_f32, xd_solve_neon_f64, xd_solve_neon_f32, xd_solve_scalar_f64,
    xd_solve_scalar_f32, xd_solve_unfused_f64, xd_solve_unfused_f32;

const xd_solve_kernel_t *xd_solve_kernel(xd_isa_id_t isa, xd_data_t type) {
    static const xd_solve_kernel_t *const kernels[XD_ISA_COUNT][2] = {
#if defined(__x86_64__) && XD_WITH_AVX512
        [XD_ISA_AVX512] = {&xd_solve_avx512_f64, &xd_solve_avx512_f32},
#endif
#if defined(__x86_64__) && XD_WITH_AVX2
        [XD_ISA_AVX2] = {&xd_solve_avx2_f64, &xd_solve_avx2_f32},
#endif
#if defined(__x86_64__) && XD_WITH_SCALAR
        [XD_ISA_UNFUSED] = {&xd_solve_unfused_f64, &xd_solve_unfused_f32},
#elif defined(__aarch64__)
        [XD_ISA_NEON] = {&xd_solve_neon_f64, &xd_solve_neon_f32},
#endif
#if XD_WITH_SCALAR
        [XD_ISA_SCALAR] = {&xd_solve_scalar_f64, &xd_solve_scalar_f32},
#endif
    };
    return kernels[isa][type == XD_DATATYPE_F32];
}
