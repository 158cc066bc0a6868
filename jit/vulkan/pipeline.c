/* Pipelines: embedded SPIR-V, specialised by a plan's constants. */
#include "jit/vulkan/context.h"

#include "jit/gpu/device/process.h"
#include "jit/gpu/device/shaders.h"
#include "registry/base/settings.h"
#include "registry/cache/cache.h"

#include <stdlib.h>

/* The specialisation constant for the workgroup's size, as in shaders/vulkan/prelude.glsl. */
enum { THREADS_ID = 100 };

bool xd_vk_open_layout(xd_reason_t *reason) {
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
    return XD_VK(reason, CreateDescriptorSetLayout, context->device, &set, NULL,
                 &context->set_layout) &&
           XD_VK(reason, CreatePipelineLayout, context->device, &layout, NULL, &context->layout);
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

/* A pipeline to be created, and where to store it. Each pipeline gets a VkPipelineCache of its own,
 * whose data is one entry of xd's disk cache. */
typedef struct {
    const VkComputePipelineCreateInfo *info;
    VkPipeline *pipeline;
} pipeline_job_t;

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

/* Creates the pipeline with a cache that starts from `known`, which may be empty. If `compiled` is
 * not NULL, it receives the cache's data afterwards, which the caller frees. */
static bool create_pipeline(const pipeline_job_t *job, xd_bytes_t known, xd_bytes_t *compiled,
                            xd_reason_t *reason) {
    VkDevice device = xd_vk_context.device;
    const VkPipelineCacheCreateInfo info = {VK_STRUCTURE_TYPE_PIPELINE_CACHE_CREATE_INFO,
                                            .initialDataSize = known.size,
                                            .pInitialData = known.size ? known.data : NULL};
    VkPipelineCache cache;
    VkPipeline pipeline;
    if (!XD_VK(reason, CreatePipelineCache, device, &info, NULL, &cache))
        return false;
    bool ok = XD_VK(reason, CreateComputePipelines, device, cache, 1, job->info, NULL, &pipeline);
    if (ok)
        *job->pipeline = pipeline;
    ok = ok && (!compiled || take_data(cache, compiled, reason));
    xd_vk.DestroyPipelineCache(device, cache, NULL);
    return ok;
}

static bool compile(const void *job, xd_bytes_t *data, xd_reason_t *reason) {
    static bool compiled;
    xd_note_compile(&compiled);
    return create_pipeline(job, (xd_bytes_t){NULL, 0}, data, reason);
}

static bool fetch_pipeline(const pipeline_job_t *job, const xd_shader_t *shader,
                           xd_reason_t *reason) {
    const VkSpecializationInfo *constants = job->info->stage.pSpecializationInfo;
    xd_digest_t key = xd_vk_context.compiler;
    xd_digest_add(&key, shader->data, shader->bytes);
    xd_digest_add(&key, constants->pData, constants->dataSize);
    xd_digest_add(&key, &job->info->stage.flags, sizeof job->info->stage.flags);
    xd_bytes_t data;
    if (!xd_cache_fetch("vulkan", key, compile, job, &data, reason))
        return false;
    static bool built; /* a driver may compile even a pipeline from the cache */
    xd_note_compile(&built);
    const bool ok = *job->pipeline || create_pipeline(job, data, NULL, reason);
    free(data.data);
    return ok;
}

bool xd_vk_build(const xd_gpu_plan_t *plan, void **kernel, xd_reason_t *reason) {
    VkDevice device = xd_vk_context.device;
    const xd_shader_t *shader = xd_shader(plan->shader);
    int values[XD_GPU_CONSTANTS + 1];
    VkSpecializationMapEntry map[XD_GPU_CONSTANTS + 1];
    for (uint32_t i = 0; i <= XD_GPU_CONSTANTS; i++) {
        values[i] = i < XD_GPU_CONSTANTS ? plan->constant[i] : plan->threads;
        map[i] = (VkSpecializationMapEntry){i < XD_GPU_CONSTANTS ? i : THREADS_ID,
                                            i * (uint32_t)sizeof(int), sizeof(int)};
    }
    const bool in_teams =
        plan->variant->engine == XD_ENGINE_F16 && plan->shader == plan->variant->shader;
    const VkShaderModuleCreateInfo code = {VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                           .codeSize = shader->bytes, .pCode = shader->data};
    VkComputePipelineCreateInfo info = {
        VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
        .stage = {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                  .flags =
                      in_teams ? VK_PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT : 0,
                  .stage = VK_SHADER_STAGE_COMPUTE_BIT, .pName = "main",
                  .pSpecializationInfo =
                      &(VkSpecializationInfo){XD_COUNT(map), map, sizeof values, values}},
        .layout = xd_vk_context.layout};
    if (!XD_VK(reason, CreateShaderModule, device, &code, NULL, &info.stage.module))
        return false;
    VkPipeline pipeline = VK_NULL_HANDLE;
    const bool ok = fetch_pipeline(&(pipeline_job_t){&info, &pipeline}, shader, reason);
    xd_vk.DestroyShaderModule(device, info.stage.module, NULL);
    *kernel = pipeline;
    return ok;
}

void xd_vk_discard(void *kernel) {
    xd_vk.DestroyPipeline(xd_vk_context.device, kernel, NULL);
}
