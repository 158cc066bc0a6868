#include "lib/cpu/sparse.h"

#include "lib/cpu/kernel.h"

#ifdef __x86_64__
#include <emmintrin.h>
#endif

xd_sparse_fn xd_avx512_f64_sparse, xd_avx512_f32_sparse, xd_avx2_f64_sparse, xd_avx2_f32_sparse,
    xd_neon_f64_sparse, xd_neon_f32_sparse, xd_scalar_f64_sparse, xd_scalar_f32_sparse,
    xd_unfused_f64_sparse, xd_unfused_f32_sparse;

static const struct {
    xd_sparse_fn *types[2]; /* for f64 and f32 */
    int vector_bytes;
    xd_isa_id_t narrower; /* gives the same bits, on any CPU that has this ISA */
} kernels[XD_ISA_COUNT] = {
#if defined(__x86_64__) && XD_WITH_AVX512
    [XD_ISA_AVX512] = {{xd_avx512_f64_sparse, xd_avx512_f32_sparse}, 64, XD_ISA_AVX2},
#endif
#if defined(__x86_64__) && (XD_WITH_AVX512 || XD_WITH_AVX2)
    [XD_ISA_AVX2] = {{xd_avx2_f64_sparse, xd_avx2_f32_sparse}, 32, XD_ISA_SCALAR},
#endif
#if defined(__x86_64__) && XD_WITH_SCALAR
    [XD_ISA_UNFUSED] = {.types = {xd_unfused_f64_sparse, xd_unfused_f32_sparse}},
#elif defined(__aarch64__)
    [XD_ISA_NEON] = {{xd_neon_f64_sparse, xd_neon_f32_sparse}, 16, XD_ISA_SCALAR},
#endif
    [XD_ISA_SCALAR] = {.types = {xd_scalar_f64_sparse, xd_scalar_f32_sparse}},
};

xd_sparse_fn *xd_sparse_kernel(xd_data_t type, int width) {
    xd_isa_id_t isa = xd_cpu_isa()->id;
    while (kernels[isa].vector_bytes > (int64_t)width * xd_type_size(type))
        isa = kernels[isa].narrower;
    return kernels[isa].types[type];
}

void xd_copy_streaming(void *to, const void *from, size_t bytes) {
    size_t done = 0;
#ifdef __x86_64__
    done = (size_t)xd_min((int64_t)bytes, (int64_t)(-(uintptr_t)to % XD_CACHE_LINE));
    memcpy(to, from, done);
    for (const size_t end = bytes - (bytes - done) % XD_CACHE_LINE; done < end; done += 16)
        _mm_stream_si128((void *)((char *)to + done),
                         _mm_loadu_si128((const void *)((const char *)from + done)));
#endif
    memcpy((char *)to + done, (const char *)from + done, bytes - done);
}
