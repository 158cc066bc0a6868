#include "jit/cuda/tiers.h"

#include "jit/gpu/ops/fft.h"
#include "jit/gpu/ops/fixed_kernel.h"
#include "jit/gpu/select/explain.h"
#include "jit/gpu/select/promote.h"

static const xd_tier_t cublas = {.name = "cublas", .discard = xd_gpu_discard},
                       f64 = {.name = "cuda-f64", .discard = xd_gpu_discard},
                       f32 = {.name = "cuda-f32", .discard = xd_gpu_discard},
                       wmma = {.name = "cuda-wmma", .discard = xd_gpu_discard};

static const xd_variant_t variants[] = {
    {&cublas, XD_ENGINE_BLAS, XD_DATATYPE_F64, XD_OUTPUT_SUMS, false, NULL, NULL},
    {&cublas, XD_ENGINE_BLAS, XD_DATATYPE_F32, XD_OUTPUT_SUMS, false, NULL, NULL},
    {&cublas, XD_ENGINE_BLAS, XD_DATATYPE_C64, XD_OUTPUT_SUMS, false, NULL, NULL},
    {&cublas, XD_ENGINE_BLAS, XD_DATATYPE_C32, XD_OUTPUT_SUMS, false, NULL, NULL},
    {&cublas, XD_ENGINE_BLAS, XD_DATATYPE_F16, XD_OUTPUT_SUMS, false, NULL, NULL},
    {&cublas, XD_ENGINE_BLAS, XD_DATATYPE_F16, XD_OUTPUT_F16, false, NULL, NULL},
    {&cublas, XD_ENGINE_BLAS, XD_DATATYPE_BF16, XD_OUTPUT_SUMS, false, NULL, NULL},
    {&cublas, XD_ENGINE_BLAS, XD_DATATYPE_BF16, XD_OUTPUT_BF16, false, NULL, NULL},
    {&f64, XD_ENGINE_DMMA, XD_DATATYPE_F64, XD_OUTPUT_SUMS, false, "cuda/dmma.cu", NULL},
    {&f64, XD_ENGINE_FMA, XD_DATATYPE_F64, XD_OUTPUT_SUMS, false, "cuda/tile.cu", NULL},
    {&f64, XD_ENGINE_FMA, XD_DATATYPE_C64, XD_OUTPUT_SUMS, false, "cuda/complex.cu", NULL},
    {&f32, XD_ENGINE_FMA, XD_DATATYPE_F32, XD_OUTPUT_SUMS, false, "cuda/tile.cu", NULL},
    {&f32, XD_ENGINE_FMA, XD_DATATYPE_C32, XD_OUTPUT_SUMS, false, "cuda/complex.cu", NULL},
    {&wmma, XD_ENGINE_F16, XD_DATATYPE_F32, XD_OUTPUT_SUMS, false, "cuda/wmma.cu", "cuda/scan.cu"},
    {&wmma, XD_ENGINE_F16, XD_DATATYPE_F32, XD_OUTPUT_SUMS, true, "cuda/wmma.cu", "cuda/scan.cu"},
    {&wmma, XD_ENGINE_F16, XD_DATATYPE_F16, XD_OUTPUT_SUMS, false, "cuda/wmma.cu", NULL},
    {&wmma, XD_ENGINE_F16, XD_DATATYPE_F16, XD_OUTPUT_F16, false, "cuda/wmma.cu", NULL},
    {&wmma, XD_ENGINE_F16, XD_DATATYPE_BF16, XD_OUTPUT_SUMS, false, "cuda/wmma.cu", NULL},
    {&wmma, XD_ENGINE_F16, XD_DATATYPE_BF16, XD_OUTPUT_BF16, false, "cuda/wmma.cu", NULL},
    {.tier = NULL},
};
static_assert(XD_COUNT(variants) <= XD_MAX_VARIANTS + 1, "each variant has a verdict");

static xd_fixed_kernel_t fixed_kernels[XD_FIXED_KERNELS];

xd_device_t xd_cuda_device = {
    .interface = "CUDA",
#if XD_CUDA
    .operations = &xd_cuda_operations,
#endif
    .variants = variants,
    .gemv_shaders = {"cuda/gemv.cu", "cuda/gemv.cu"},
    .fft_shader = "cuda/fft.cu",
    .fixed_kernels = fixed_kernels,
    .stack_shaders = {"cuda/stack.cu", "cuda/stack.cu", "cuda/stack_complex.cu",
                      "cuda/stack_complex.cu"},
};

const xd_tier_t xd_cuda_tier = {.name = "cuda",
                                .accept = xd_gpu_accept,
                                .open = xd_gpu_open,
                                .build = xd_gpu_build,
                                .describe = xd_gpu_describe,
                                .list = xd_gpu_list,
                                .offloads = true,
                                .context = &xd_cuda_device};

const xd_tier_t xd_cuda_fft_tier = {.name = "cuda-f32",
                                    .accept = xd_gpu_accept_fft,
                                    .open = xd_gpu_open,
                                    .build = xd_gpu_build_fft,
                                    .offloads = true,
                                    .context = &xd_cuda_device};
