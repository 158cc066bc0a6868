/* The Vulkan loader, opened at run time and never closed. Once xd_vk_load has succeeded, any thread
 * may call through `xd_vk`. A function that fails fills in `reason`. */
#ifndef XD_JIT_VULKAN_LOADER_H
#define XD_JIT_VULKAN_LOADER_H

#include "registry/base/error.h"

#define VK_NO_PROTOTYPES
#include <vulkan/vulkan_core.h>

#define XD_VK_FUNCTIONS(F)                                                                         \
    F(AllocateCommandBuffers)                                                                      \
    F(AllocateDescriptorSets)                                                                      \
    F(AllocateMemory)                                                                              \
    F(BeginCommandBuffer)                                                                          \
    F(BindBufferMemory)                                                                            \
    F(CmdBindDescriptorSets)                                                                       \
    F(CmdBindPipeline)                                                                             \
    F(CmdCopyBuffer)                                                                               \
    F(CmdDispatch)                                                                                 \
    F(CmdFillBuffer)                                                                               \
    F(CmdPipelineBarrier)                                                                          \
    F(CmdPushConstants)                                                                            \
    F(CmdUpdateBuffer)                                                                             \
    F(CreateBuffer)                                                                                \
    F(CreateCommandPool)                                                                           \
    F(CreateComputePipelines)                                                                      \
    F(CreateDescriptorPool)                                                                        \
    F(CreateDescriptorSetLayout)                                                                   \
    F(CreateDevice)                                                                                \
    F(CreatePipelineCache)                                                                         \
    F(CreatePipelineLayout)                                                                        \
    F(CreateSemaphore)                                                                             \
    F(CreateShaderModule)                                                                          \
    F(DestroyBuffer)                                                                               \
    F(DestroyCommandPool)                                                                          \
    F(DestroyDescriptorPool)                                                                       \
    F(DestroyDescriptorSetLayout)                                                                  \
    F(DestroyDevice)                                                                               \
    F(DestroyPipeline)                                                                             \
    F(DestroyPipelineCache)                                                                        \
    F(DestroyPipelineLayout)                                                                       \
    F(DestroySemaphore)                                                                            \
    F(DestroyShaderModule)                                                                         \
    F(DeviceWaitIdle)                                                                              \
    F(EndCommandBuffer)                                                                            \
    F(EnumerateDeviceExtensionProperties)                                                          \
    F(EnumeratePhysicalDevices)                                                                    \
    F(FreeMemory)                                                                                  \
    F(GetBufferMemoryRequirements)                                                                 \
    F(GetDeviceQueue)                                                                              \
    F(GetPhysicalDeviceFeatures2)                                                                  \
    F(GetPhysicalDeviceMemoryProperties)                                                           \
    F(GetPhysicalDeviceProperties)                                                                 \
    F(GetPhysicalDeviceProperties2)                                                                \
    F(GetPhysicalDeviceQueueFamilyProperties)                                                      \
    F(GetPipelineCacheData)                                                                        \
    F(MapMemory)                                                                                   \
    F(QueueSubmit)                                                                                 \
    F(ResetCommandBuffer)                                                                          \
    F(UpdateDescriptorSets)                                                                        \
    F(WaitSemaphores)

typedef struct {
    PFN_vkGetInstanceProcAddr GetInstanceProcAddr;
#define XD_VK_MEMBER(name) PFN_vk##name name;
    XD_VK_FUNCTIONS(XD_VK_MEMBER)
#undef XD_VK_MEMBER
} xd_vk_t;

extern xd_vk_t xd_vk;

/* Creates xd's Vulkan instance, and fills in `xd_vk`. Call once, under the build lock. */
bool xd_vk_load(VkInstance *instance, xd_reason_t *reason);

bool xd_vk_has_extension(VkPhysicalDevice physical, const char *name);

/* Whether `result` is a success. If not, `reason` says why, and VK_ERROR_DEVICE_LOST also marks the
 * device as lost. */
bool xd_vk_check(VkResult result, const char *function, xd_reason_t *reason);

#define XD_VK(reason, name, ...) xd_vk_check(xd_vk.name(__VA_ARGS__), "vk" #name, reason)

#endif
