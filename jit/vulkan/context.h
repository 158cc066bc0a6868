/* What the files of the Vulkan back end share. A function that is named after a member of
 * xd_operations_t implements it, and jit/gpu/device/seam.h gives its contract. The rest, but for
 * xd_vk_resolve and xd_vk_pipeline, run while the device is opened, woken or put to sleep. Each
 * that closes accepts a half-open state. A function that fails fills in `reason`. */
#ifndef XD_JIT_VULKAN_CONTEXT_H
#define XD_JIT_VULKAN_CONTEXT_H

#include "jit/gpu/gemm/plan.h"
#include "jit/vulkan/loader.h"
#include "jit/vulkan/tiers.h"
#include "registry/cache/digest.h"

/* The descriptor after the bindings of a launch holds its EpilogueArgs. */
enum { XD_VK_EPILOGUE = XD_BINDINGS, XD_VK_DESCRIPTORS };

/* Written while the device is opened, and constant after that but for `device` and the layouts,
 * which are null while it sleeps. */
typedef struct {
    VkInstance instance;
    VkPhysicalDevice physical;
    VkDevice device;
    uint32_t version; /* the Vulkan version that the device supports */
    uint32_t family;
    VkPhysicalDeviceMemoryProperties memory;
    uint64_t most_allocated; /* bytes in one allocation */
    uint32_t most_buffers;
    uint64_t alignment;   /* of a binding's offset */
    uint32_t most_groups; /* workgroups along x in one dispatch */
    bool has_f64;
    xd_digest_t compiler;   /* identifies the device and driver in cache keys */
    xd_reason_t no_coopmat; /* why cooperative matrices are unusable; empty if usable */
    VkDescriptorSetLayout set_layout;
    VkPipelineLayout layout;
} xd_vk_context_t;

extern xd_vk_context_t xd_vk_context;

/* In open.c. */
bool xd_vk_open(xd_device_t *device, xd_reason_t *reason);
bool xd_vk_may_be_hardware(void);

/* In coopmat.c. Chooses a cooperative matrix tile of f16, and stores its sizes in `limits`. Returns
 * a static pNext chain of the features to enable along with the extension, or NULL if the device
 * cannot use the extension. */
#define XD_VK_COOPMAT_EXTENSION "VK_KHR_cooperative_matrix"
void *xd_vk_find_coopmat(xd_limits_t *limits, xd_reason_t *reason);

/* In memory.c. */
bool xd_vk_allocate(size_t bytes, bool pinned, xd_memory_t *memory, xd_reason_t *reason);
bool xd_vk_release(const xd_memory_t *memory, xd_reason_t *reason);
bool xd_vk_locate(xd_address_t address, xd_address_range_t *allocation, xd_reason_t *reason);
bool xd_vk_is_device_only(xd_address_t address, bool *answer, xd_reason_t *reason);
/* Finds the buffer and offset of a span that lay within one buffer. It fails if that has since been
 * freed. Any thread may call it. */
bool xd_vk_resolve(xd_address_range_t span, VkDescriptorBufferInfo *resolved, xd_reason_t *reason);

/* In pipeline.c. */
/* Create and destroy the layouts, and the pipelines of all kernels. */
bool xd_vk_open_pipelines(xd_reason_t *reason);
void xd_vk_close_pipelines(void);
VkPipeline xd_vk_pipeline(const void *kernel);
bool xd_vk_supports(const xd_variant_t *variant, xd_reason_t *reason);
bool xd_vk_build(const xd_gpu_plan_t *plan, void **kernel, xd_reason_t *reason);
void xd_vk_discard(void *kernel);

/* In queue.c. All work goes to one VkQueue, so these ignore their `queue` argument. */
bool xd_vk_open_queue(xd_reason_t *reason);
void xd_vk_close_queue(void);
bool xd_vk_copy(xd_queue_t *queue, xd_address_t to, xd_address_t from, size_t bytes,
                xd_reason_t *reason);
bool xd_vk_fill(xd_queue_t *queue, xd_address_range_t span, xd_reason_t *reason);
bool xd_vk_launch(xd_queue_t *queue, const xd_gpu_plan_t *plan, void *kernel,
                  const xd_launch_t *launch, xd_reason_t *reason);
bool xd_vk_record(xd_queue_t *queue, xd_mark_t *mark, xd_reason_t *reason);
bool xd_vk_wait(const xd_mark_t *mark, bool *reached, xd_reason_t *reason);
bool xd_vk_finish(xd_queue_t *queue, xd_reason_t *reason);

#endif
