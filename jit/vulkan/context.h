/* What the files of the Vulkan interface share. */
#ifndef XD_JIT_VULKAN_CONTEXT_H
#define XD_JIT_VULKAN_CONTEXT_H

#include "jit/gpu/gemm/plan.h"
#include "jit/vulkan/loader.h"
#include "jit/vulkan/tiers.h"
#include "registry/cache/digest.h"

/* Constant once the device is open. */
typedef struct {
    VkInstance instance;
    VkPhysicalDevice physical;
    VkDevice device;
    uint32_t version; /* of Vulkan, as the device has it */
    uint32_t family;
    VkPhysicalDeviceMemoryProperties memory;
    uint64_t most_allocated; /* bytes at once */
    uint32_t most_buffers;
    uint64_t alignment;   /* of a binding */
    uint32_t most_groups; /* along x */
    bool has_f64;
    xd_digest_t compiler;   /* tells this device and driver from others */
    xd_reason_t no_coopmat; /* empty if it has them */
    VkDescriptorSetLayout set_layout;
    VkPipelineLayout layout;
} xd_vk_context_t;

extern xd_vk_context_t xd_vk_context;

/* In open.c. */
bool xd_vk_open(xd_device_t *device, xd_reason_t *reason);
bool xd_vk_may_be_hardware(void);

/* In coopmat.c. Finds an f16 tile for the limits, and returns the features that are to be enabled
 * along with its extension; or NULL. */
#define XD_VK_COOPMAT_EXTENSION "VK_KHR_cooperative_matrix"
void *xd_vk_find_coopmat(xd_limits_t *limits, xd_reason_t *reason);

/* In memory.c. */
bool xd_vk_allocate(size_t bytes, bool pinned, xd_memory_t *memory, xd_reason_t *reason);
bool xd_vk_release(const xd_memory_t *memory, xd_reason_t *reason);
bool xd_vk_locate(xd_address_t address, xd_address_range_t *allocation, xd_reason_t *reason);
VkDescriptorBufferInfo xd_vk_resolve(xd_address_range_t span); /* which lies within a buffer */

/* In pipeline.c. */
bool xd_vk_open_layout(xd_reason_t *reason);
bool xd_vk_supports(const xd_variant_t *variant, xd_reason_t *reason);
bool xd_vk_build(const xd_gpu_plan_t *plan, void **kernel, xd_reason_t *reason);
void xd_vk_discard(void *kernel);

/* In queue.c. There is one queue, so these pay no heed to theirs. */
bool xd_vk_open_queue(xd_reason_t *reason);
bool xd_vk_copy(xd_queue_t *queue, xd_address_t to, xd_address_t from, size_t bytes,
                xd_reason_t *reason);
bool xd_vk_fill(xd_queue_t *queue, xd_address_range_t span, xd_reason_t *reason);
bool xd_vk_launch(xd_queue_t *queue, const xd_gpu_plan_t *plan, void *kernel,
                  const xd_launch_t *launch, xd_reason_t *reason);
bool xd_vk_record(xd_queue_t *queue, xd_mark_t *mark, xd_reason_t *reason);
bool xd_vk_wait(const xd_mark_t *mark, bool *reached, xd_reason_t *reason);
bool xd_vk_finish(xd_queue_t *queue, xd_reason_t *reason);

#endif
