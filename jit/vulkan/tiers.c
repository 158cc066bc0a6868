#include "jit/vulkan/tiers.h"

#include "jit/gpu/ops/fft.h"
#include "jit/gpu/ops/fixed_kernel.h"
#include "jit/gpu/select/explain.h"
#include "jit/gpu/select/promote.h"

static const xd_tier_t f64 = {.name = "vulkan-f64", .discard = xd_gpu_discard},
                       df64 = {.name = "vulkan-df64", .discard = xd_gpu_discard},
                       f32 = {.name = "vulkan-f32", .discard = xd_gpu_discard},
                       coopmat = {.name = "vulkan-coopmat", .discard = xd_gpu_discard};

static const xd_variant_t variants[] = {
    {&f64, XD_ENGINE_FMA, XD_DATATYPE_F64, XD_OUTPUT_SUMS, false, "tile64.spv", NULL},
    {&f64, XD_ENGINE_FMA, XD_DATATYPE_C64, XD_OUTPUT_SUMS, false, "complex64.spv", NULL},
    {&df64, XD_ENGINE_DF64, XD_DATATYPE_F64, XD_OUTPUT_SUMS, true, "df64.spv", "scan64.spv"},
    {&df64, XD_ENGINE_DF64, XD_DATATYPE_F64, XD_OUTPUT_SUMS, false, "df64.spv", "scan64.spv"},
    {&f32, XD_ENGINE_FMA, XD_DATATYPE_F32, XD_OUTPUT_SUMS, false, "tile32.spv", NULL},
    {&f32, XD_ENGINE_FMA, XD_DATATYPE_C32, XD_OUTPUT_SUMS, false, "complex32.spv", NULL},
    {&coopmat, XD_ENGINE_F16, XD_DATATYPE_F32, XD_OUTPUT_SUMS, false, "coopmat.spv", "scan32.spv"},
    {&coopmat, XD_ENGINE_F16, XD_DATATYPE_F32, XD_OUTPUT_SUMS, true, "coopmat.spv", "scan32.spv"},
    {&coopmat, XD_ENGINE_F16, XD_DATATYPE_F16, XD_OUTPUT_SUMS, false, "coopmat.spv", NULL},
    {&coopmat, XD_ENGINE_F16, XD_DATATYPE_F16, XD_OUTPUT_F16, false, "coopmat.spv", NULL},
    {&coopmat, XD_ENGINE_F16, XD_DATATYPE_BF16, XD_OUTPUT_SUMS, false, "coopmat.spv", "scan32.spv"},
    {&coopmat, XD_ENGINE_F16, XD_DATATYPE_BF16, XD_OUTPUT_BF16, false, "coopmat.spv", "scan32.spv"},
    {.tier = NULL},
};

static xd_fixed_kernel_t fixed_kernels[XD_FIXED_KERNELS];

xd_device_t xd_vulkan_device = {
    .interface = "Vulkan",
#if XD_VULKAN
    .operations = &xd_vulkan_operations,
#endif
    .variants = variants,
    .gemv_shaders = {"gemv64.spv", "gemv32.spv"},
    .fft_shader = "fft.spv",
    .fixed_kernels = fixed_kernels,
    .stack_shaders = {"stack64.spv", "stack32.spv", "stack_complex64.spv", "stack_complex32.spv"},
};

const xd_tier_t xd_vulkan_tier = {.name = "vulkan",
                                  .accept = xd_gpu_accept,
                                  .open = xd_gpu_open,
                                  .build = xd_gpu_build,
                                  .describe = xd_gpu_describe,
                                  .offloads = true,
                                  .context = &xd_vulkan_device};

const xd_tier_t xd_vulkan_fft_tier = {.name = "vulkan-f32",
                                      .accept = xd_gpu_accept_fft,
                                      .open = xd_gpu_open,
                                      .build = xd_gpu_build_fft,
                                      .offloads = true,
                                      .context = &xd_vulkan_device};
