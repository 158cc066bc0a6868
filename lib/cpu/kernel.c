#include "lib/cpu/kernel.h"

extern const xd_cpu_kernel_t xd_avx512_f64, xd_avx512_f32, xd_avx512_c64, xd_avx512_c32;
extern const xd_cpu_kernel_t xd_avx2_f64, xd_avx2_f32, xd_avx2_c64, xd_avx2_c32;
extern const xd_cpu_kernel_t xd_neon_f64, xd_neon_f32, xd_neon_c64, xd_neon_c32;
extern const xd_cpu_kernel_t xd_scalar_f64, xd_scalar_f32, xd_scalar_c64, xd_scalar_c32;
extern const xd_cpu_kernel_t xd_unfused_f64, xd_unfused_f32, xd_unfused_c64, xd_unfused_c32;
extern const xd_cpu_kernel_t xd_avx512_vnni, xd_avx512_madd, xd_avx512_bf16, xd_avx2_vnni,
    xd_avx2_madd, xd_neon_sdot, xd_neon_none, xd_scalar_none;
extern const xd_converter_t xd_avx2_converter, xd_baseline_converter;
xd_fft_fn xd_avx2_fft, xd_baseline_fft;
xd_find_own_fn xd_avx2_find_own, xd_baseline_find_own;

static const struct {
    const xd_cpu_kernel_t *types[XD_DATATYPE_C32 + 1];
    const xd_converter_t *converter;
    xd_fft_fn *fft;
    xd_find_own_fn *find_own;
    const xd_cpu_kernel_t *dots[XD_DOT_COUNT]; /* XD_DOT_NONE's multiplies i8 widened to i32 */
} kernels[XD_ISA_COUNT] = {
#if defined(__x86_64__) && XD_WITH_AVX512
    [XD_ISA_AVX512] = {{&xd_avx512_f64, &xd_avx512_f32, &xd_avx512_c64, &xd_avx512_c32},
                       &xd_avx2_converter,
                       xd_avx2_fft,
                       xd_avx2_find_own,
                       {&xd_scalar_none, [XD_DOT_VNNI] = &xd_avx512_vnni,
                        [XD_DOT_MADD] = &xd_avx512_madd, [XD_DOT_BF16] = &xd_avx512_bf16}},
#endif
#if defined(__x86_64__) && XD_WITH_AVX2
    [XD_ISA_AVX2] =
        {{&xd_avx2_f64, &xd_avx2_f32, &xd_avx2_c64, &xd_avx2_c32},
         &xd_avx2_converter,
         xd_avx2_fft,
         xd_avx2_find_own,
         {&xd_scalar_none, [XD_DOT_VNNI] = &xd_avx2_vnni, [XD_DOT_MADD] = &xd_avx2_madd}},
#endif
#if defined(__x86_64__) && XD_WITH_SCALAR
    [XD_ISA_UNFUSED] = {{&xd_unfused_f64, &xd_unfused_f32, &xd_unfused_c64, &xd_unfused_c32},
                        &xd_baseline_converter,
                        xd_baseline_fft,
                        xd_baseline_find_own,
                        {&xd_scalar_none}},
#elif defined(__aarch64__)
    [XD_ISA_NEON] = {{&xd_neon_f64, &xd_neon_f32, &xd_neon_c64, &xd_neon_c32},
                     &xd_baseline_converter,
                     xd_baseline_fft,
                     xd_baseline_find_own,
                     {&xd_neon_none, [XD_DOT_SDOT] = &xd_neon_sdot}},
#endif
#if XD_WITH_SCALAR
    [XD_ISA_SCALAR] = {{&xd_scalar_f64, &xd_scalar_f32, &xd_scalar_c64, &xd_scalar_c32},
                       &xd_baseline_converter,
                       xd_baseline_fft,
                       xd_baseline_find_own,
                       {&xd_scalar_none}},
#endif
};

static const xd_isa_t *selected;
bool xd_splits_vectors;
const xd_cpu_kernel_t *xd_selected_kernels[XD_DATATYPE_C32 + 1],
    *xd_narrow_kernels[XD_DATATYPE_C32 + 1];

void xd_cpu_select(const xd_isa_t *isa) {
    selected = isa;
    xd_splits_vectors = xd_cpu_core().splits_vectors;
    for (size_t type = 0; isa && type < XD_COUNT(xd_selected_kernels); type++) {
        const xd_cpu_kernel_t *avx2 = kernels[XD_ISA_AVX2].types[type];
        xd_selected_kernels[type] = kernels[isa->id].types[type];
        xd_narrow_kernels[type] =
            isa->id == XD_ISA_AVX512 && avx2 ? avx2 : xd_selected_kernels[type];
    }
}

const xd_isa_t *xd_cpu_isa(void) {
    return selected;
}

const xd_cpu_kernel_t *xd_word_kernel(const xd_product_t *p) {
    if (p->dot != XD_DOT_NONE || p->type == XD_DATATYPE_I32)
        return kernels[selected->id].dots[p->dot];
    /* Dot products fill any vector. */
    return p->order.lanes > 1 && p->n > 1 ? xd_cpu_kernel(p->type)
                                          : xd_tile_kernel(p->type, p->m, p->n, p->k);
}

const xd_converter_t *xd_cpu_converter(void) {
    return kernels[selected->id].converter;
}

xd_fft_fn *xd_cpu_fft(void) {
    return kernels[selected->id].fft;
}

xd_find_own_fn *xd_cpu_find_own(void) {
    return kernels[selected->id].find_own;
}
