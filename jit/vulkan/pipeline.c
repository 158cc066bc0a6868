/* Pipelines: embedded SPIR-V, specialised by a plan's constants. */
#include "jit/vulkan/context.h"

#include "jit/gpu/device/process.h"
#include "jit/gpu/device/shaders.h"
#include "registry/base/settings.h"
#include "registry/cache/cache.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/queue.h>

/* The specialisation constant for the workgroup's size, as in shaders/vulkan/prelude.glsl. */
enum { THREADS_ID = 100 };

/* Each pipeline gets a VkPipelineCache of its own. Its data, `compiled`, is one entry of xd's disk
 * cache, and makes the pipeline again when the device wakes. */
typedef struct kernel {
    VkPipeline pipeline; /* null while the device sleeps */
    const xd_shader_t *shader;
    int values[XD_GPU_CONSTANTS + 1]; /* the plan's constants, and then its threads */
    VkPipelineShaderStageCreateFlags flags;
    xd_bytes_t compiled;
    LIST_ENTRY(kernel) link;
} kernel_t;

/* Going to sleep and waking need no lock, as nothing is built or discarded meanwhile. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, kernel) kernels;

static bool create_layouts(xd_reason_t *reason) {
    xd_vk_context_t *context = &xd_vk_context;
    VkDescriptorSetLayoutBinding bindings[XD_VK_DESCRIPTORS];
    for (uint32_t i = 0; i < XD_VK_DESCRIPTORS; i++)
        bindings[i] = (VkDescriptorSetLayoutBinding){i, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1,
                                                     VK_SHADER_STAGE_COMPUTE_BIT, NULL};
    const VkDescriptorSetLayoutCreateInfo set = {
        VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, .bindingCount = XD_VK_DESCRIPTORS,
        .pBindings = bindings};
    const VkPushConstantRange pushed = {VK_SHADER_STAGE_COMPUTE_BIT, 0, XD_PUSHED_BYTES};
    const VkPipelineLayoutCreateInfo layout = {
        VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO, .setLayoutCount = 1,
        .pSetLayouts = &context->set_layout, .pushConstantRangeCount = 1,
        .pPushConstantRanges = &pushed};
    VkDescriptorSetLayout set_layout;
    VkPipelineLayout pipeline_layout;
    if (!XD_VK(reason, CreateDescriptorSetLayout, context->device, &set, NULL, &set_layout))
        return false;
    context->set_layout = set_layout;
    if (!XD_VK(reason, CreatePipelineLayout, context->device, &layout, NULL, &pipeline_layout))
        return false;
    context->layout = pipeline_layout;
    return true;
}

bool xd_vk_supports(const xd_variant_t *variant, xd_reason_t *reason) {
    const xd_settings_t *settings = xd_settings();
    const bool f64 = xd_type(variant->type)->lane == XD_DATATYPE_F64;
    if (!xd_shader(variant->shader))
        return xd_decline(reason, "xd was built with a glslang too old for this kernel");
    if (variant->engine == XD_ENGINE_F16 && xd_vk_context.no_coopmat.text[0])
        return xd_decline(reason, "%s", xd_vk_context.no_coopmat.text);
    if (variant->engine == XD_ENGINE_DF64)
        return !variant->refined || settings->vk_fma ||
               xd_decline(reason, "XD_VK_FMA=0 turns the fused form off");
    if (f64 && !settings->vk_f64)
        return xd_decline(reason, "XD_VK_F64=0 turns native f64 off");
    return !f64 || xd_vk_context.has_f64 || xd_decline(reason, "the device lacks shaderFloat64");
}

static bool take_data(VkPipelineCache cache, xd_bytes_t *data, xd_reason_t *reason) {
    VkDevice device = xd_vk_context.device;
    if (!XD_VK(reason, GetPipelineCacheData, device, cache, &data->size, NULL))
        return false;
    if (!(data->data = malloc(data->size + 1)))
        return xd_give_up(reason, XD_ERROR_MEMORY, "out of memory");
    if (XD_VK(reason, GetPipelineCacheData, device, cache, &data->size, data->data))
        return true;
    free(data->data);
    return false;
}

/* Creates the kernel's pipeline with `cache`. */
static bool specialise(kernel_t *kernel, VkPipelineCache cache, xd_reason_t *reason) {
    VkDevice device = xd_vk_context.device;
    VkSpecializationMapEntry map[XD_GPU_CONSTANTS + 1];
    for (uint32_t i = 0; i <= XD_GPU_CONSTANTS; i++)
        map[i] = (VkSpecializationMapEntry){i < XD_GPU_CONSTANTS ? i : THREADS_ID,
                                            i * (uint32_t)sizeof(int), sizeof(int)};
    const VkShaderModuleCreateInfo code = {VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                           .codeSize = kernel->shader->bytes,
                                           .pCode = kernel->shader->data};
    VkComputePipelineCreateInfo info = {
        VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
        .stage = {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO, .flags = kernel->flags,
                  .stage = VK_SHADER_STAGE_COMPUTE_BIT, .pName = "main",
                  .pSpecializationInfo =
                      &(VkSpecializationInfo){XD_COUNT(map), map, sizeof kernel->values,
                                              kernel->values}},
        .layout = xd_vk_context.layout};
    if (!XD_VK(reason, CreateShaderModule, device, &code, NULL, &info.stage.module))
        return false;
    VkPipeline pipeline;
    const bool ok = XD_VK(reason, CreateComputePipelines, device, cache, 1, &info, NULL, &pipeline);
    if (ok)
        kernel->pipeline = pipeline;
    xd_vk.DestroyShaderModule(device, info.stage.module, NULL);
    return ok;
}

/* Creates the pipeline with a cache that starts from `known`, which may be empty. If `compiled` is
 * not NULL, it receives the cache's data afterwards, which the caller frees. */
static bool create_pipeline(kernel_t *kernel, xd_bytes_t known, xd_bytes_t *compiled,
                            xd_reason_t *reason) {
    VkDevice device = xd_vk_context.device;
    const VkPipelineCacheCreateInfo info = {VK_STRUCTURE_TYPE_PIPELINE_CACHE_CREATE_INFO,
                                            .initialDataSize = known.size,
                                            .pInitialData = known.size ? known.data : NULL};
    VkPipelineCache cache;
    if (!XD_VK(reason, CreatePipelineCache, device, &info, NULL, &cache))
        return false;
    const bool ok =
        specialise(kernel, cache, reason) && (!compiled || take_data(cache, compiled, reason));
    xd_vk.DestroyPipelineCache(device, cache, NULL);
    return ok;
}

/* `context` points to a pointer to the kernel. */
static bool compile(const void *context, xd_bytes_t *data, xd_reason_t *reason) {
    static bool compiled;
    xd_note_compile(&compiled);
    return create_pipeline(*(kernel_t *const *)context, (xd_bytes_t){NULL, 0}, data, reason);
}

static bool fetch_pipeline(kernel_t *kernel, xd_reason_t *reason) {
    xd_digest_t key = xd_vk_context.compiler;
    xd_digest_add(&key, kernel->shader->data, kernel->shader->bytes);
    xd_digest_add(&key, kernel->values, sizeof kernel->values);
    xd_digest_add(&key, &kernel->flags, sizeof kernel->flags);
    xd_bytes_t data;
    if (!xd_cache_fetch("vulkan", key, compile, (const void *)&kernel, &data, reason))
        return false;
    kernel->compiled = data;
    static bool built; /* a driver may compile even a pipeline from the cache */
    xd_note_compile(&built);
    return kernel->pipeline || create_pipeline(kernel, data, NULL, reason);
}

bool xd_vk_build(const xd_gpu_plan_t *plan, void **kernel, xd_reason_t *reason) {
    kernel_t *made = *kernel = calloc(1, sizeof *made);
    if (!made)
        return xd_give_up(reason, XD_ERROR_MEMORY, "out of memory");
    made->shader = xd_shader(plan->shader);
    memcpy(made->values, plan->constant, sizeof plan->constant);
    made->values[XD_GPU_CONSTANTS] = plan->threads;
    if (plan->variant->engine == XD_ENGINE_F16 && plan->shader == plan->variant->shader)
        made->flags = VK_PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT;
    pthread_mutex_lock(&lock);
    LIST_INSERT_HEAD(&kernels, made, link);
    pthread_mutex_unlock(&lock);
    return fetch_pipeline(made, reason);
}

VkPipeline xd_vk_pipeline(const void *kernel) {
    return ((const kernel_t *)kernel)->pipeline;
}

static void destroy_pipeline(kernel_t *kernel) {
    if (kernel->pipeline)
        xd_vk.DestroyPipeline(xd_vk_context.device, kernel->pipeline, NULL);
    kernel->pipeline = VK_NULL_HANDLE;
}

void xd_vk_discard(void *kernel) {
    kernel_t *made = kernel;
    pthread_mutex_lock(&lock);
    LIST_REMOVE(made, link);
    pthread_mutex_unlock(&lock);
    destroy_pipeline(made);
    free(made->compiled.data);
    free(made);
}

bool xd_vk_open_pipelines(xd_reason_t *reason) {
    bool ok = create_layouts(reason);
    for (kernel_t *kernel = LIST_FIRST(&kernels); ok && kernel; kernel = LIST_NEXT(kernel, link))
        ok = create_pipeline(kernel, kernel->compiled, NULL, reason);
    return ok;
}

void xd_vk_close_pipelines(void) {
    xd_vk_context_t *context = &xd_vk_context;
    for (kernel_t *kernel = LIST_FIRST(&kernels); kernel; kernel = LIST_NEXT(kernel, link))
        destroy_pipeline(kernel);
    xd_vk.DestroyPipelineLayout(context->device, context->layout, NULL);
    xd_vk.DestroyDescriptorSetLayout(context->device, context->set_layout, NULL);
    context->layout = VK_NULL_HANDLE;
    context->set_layout = VK_NULL_HANDLE;
}
