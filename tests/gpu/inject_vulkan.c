/* Stands between xd's table of functions and the driver. */
#include "tests/gpu/inject.h"

#include "jit/vulkan/loader.h"

#include <stdatomic.h>

static xd_vk_t real;
static atomic_int left;
static atomic_bool fired;
static VkResult code;
static bool quiet; /* a loss that meets a wait makes all waits succeed, as Vulkan allows */

static bool fails(void) {
    const bool now = atomic_fetch_sub(&left, 1) == 1;
    fired |= now;
    return now;
}

static VkResult create_buffer(VkDevice device, const VkBufferCreateInfo *info,
                              const VkAllocationCallbacks *how, VkBuffer *out) {
    return fails() ? code : real.CreateBuffer(device, info, how, out);
}

static VkResult allocate_memory(VkDevice device, const VkMemoryAllocateInfo *info,
                                const VkAllocationCallbacks *how, VkDeviceMemory *out) {
    return fails() ? code : real.AllocateMemory(device, info, how, out);
}

static VkResult map_memory(VkDevice device, VkDeviceMemory memory, VkDeviceSize offset,
                           VkDeviceSize size, VkMemoryMapFlags flags, void **out) {
    return fails() ? code : real.MapMemory(device, memory, offset, size, flags, out);
}

static VkResult create_pipelines(VkDevice device, VkPipelineCache cache, uint32_t count,
                                 const VkComputePipelineCreateInfo *info,
                                 const VkAllocationCallbacks *how, VkPipeline *out) {
    return fails() ? code : real.CreateComputePipelines(device, cache, count, info, how, out);
}

static VkResult begin_commands(VkCommandBuffer buffer, const VkCommandBufferBeginInfo *info) {
    return fails() ? code : real.BeginCommandBuffer(buffer, info);
}

static VkResult submit(VkQueue queue, uint32_t count, const VkSubmitInfo *info, VkFence fence) {
    return fails() ? code : real.QueueSubmit(queue, count, info, fence);
}

static VkResult wait_for(VkDevice device, const VkSemaphoreWaitInfo *info, uint64_t timeout) {
    if (fails() && !quiet)
        return code;
    const VkResult result = real.WaitSemaphores(device, info, timeout);
    return quiet && fired ? VK_SUCCESS : result;
}

void inject(int nth, fault_t fault) {
    static const VkResult codes[] = {VK_ERROR_OUT_OF_DEVICE_MEMORY, VK_ERROR_UNKNOWN,
                                     VK_ERROR_DEVICE_LOST};
    if (!real.QueueSubmit) {
        real = xd_vk;
        xd_vk.CreateBuffer = create_buffer;
        xd_vk.AllocateMemory = allocate_memory;
        xd_vk.MapMemory = map_memory;
        xd_vk.CreateComputePipelines = create_pipelines;
        xd_vk.BeginCommandBuffer = begin_commands;
        xd_vk.QueueSubmit = submit;
        xd_vk.WaitSemaphores = wait_for;
    }
    code = codes[fault];
    quiet = fault == LOSS && nth % 2;
    fired = false;
    left = nth;
}

bool injected(void) {
    return fired;
}
