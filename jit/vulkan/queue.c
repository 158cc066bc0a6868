/* The one VkQueue, which all threads share. Each command is submitted on its own, so that a failure
 * affects only its caller, and ends in a barrier, so that commands run in order. A timeline
 * semaphore counts the finished ones. */
#include "jit/vulkan/context.h"

#include <pthread.h>

/* Submissions reuse RING command buffers and descriptor sets in rotation. */
enum { RING = 64, SPARE_BYTES = 256 };

/* How far is_alive waits ahead of the semaphore. Every device allows up to 2^31 - 1. */
enum { FAR_AHEAD = 1 << 30 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static VkQueue device_queue;
static VkSemaphore timeline;
static VkCommandPool command_pool;
static VkDescriptorPool descriptor_pool;
static VkCommandBuffer commands[RING];
static VkDescriptorSet sets[RING];
static _Atomic uint64_t submitted;
static xd_memory_t spare; /* for the bindings that a launch does not touch */

/* The buffer of XD_VK_EPILOGUE, and under `lock` what the submitted commands leave in it. */
static struct {
    xd_memory_t memory;
    struct EpilogueArgs values;
    bool known;
} epilogue;

static bool allocate_sets(xd_reason_t *reason) {
    const VkDescriptorPoolCreateInfo pool = {
        VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO, .maxSets = RING, .poolSizeCount = 1,
        .pPoolSizes =
            &(VkDescriptorPoolSize){VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, RING * XD_VK_DESCRIPTORS}};
    VkDescriptorSetLayout layouts[RING];
    for (int i = 0; i < RING; i++)
        layouts[i] = xd_vk_context.set_layout;
    VkDescriptorSetAllocateInfo info = {VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO,
                                        .descriptorSetCount = RING, .pSetLayouts = layouts};
    if (!XD_VK(reason, CreateDescriptorPool, xd_vk_context.device, &pool, NULL,
               &info.descriptorPool))
        return false;
    descriptor_pool = info.descriptorPool;
    return XD_VK(reason, AllocateDescriptorSets, xd_vk_context.device, &info, sets);
}

bool xd_vk_open_queue(xd_reason_t *reason) {
    VkDevice device = xd_vk_context.device;
    xd_vk.GetDeviceQueue(device, xd_vk_context.family, 0, &device_queue);
    const VkSemaphoreTypeCreateInfo type = {VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO,
                                            .semaphoreType = VK_SEMAPHORE_TYPE_TIMELINE};
    const VkSemaphoreCreateInfo semaphore = {VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO,
                                             .pNext = &type};
    const VkCommandPoolCreateInfo pool = {VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                          .flags = VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT,
                                          .queueFamilyIndex = xd_vk_context.family};
    VkCommandBufferAllocateInfo buffers = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                           .commandBufferCount = RING};
    VkSemaphore made;
    if (!XD_VK(reason, CreateSemaphore, device, &semaphore, NULL, &made))
        return false;
    timeline = made;
    if (!XD_VK(reason, CreateCommandPool, device, &pool, NULL, &buffers.commandPool))
        return false;
    command_pool = buffers.commandPool;
    return XD_VK(reason, AllocateCommandBuffers, device, &buffers, commands) &&
           allocate_sets(reason) && xd_vk_allocate(SPARE_BYTES, false, &spare, reason) &&
           xd_vk_allocate(sizeof epilogue.values, false, &epilogue.memory, reason);
}

void xd_vk_close_queue(void) {
    VkDevice device = xd_vk_context.device;
    xd_reason_t ignored;
    xd_vk.DeviceWaitIdle(device);
    xd_vk_release(&spare, &ignored);
    xd_vk_release(&epilogue.memory, &ignored);
    xd_vk.DestroyDescriptorPool(device, descriptor_pool, NULL);
    xd_vk.DestroyCommandPool(device, command_pool, NULL);
    xd_vk.DestroySemaphore(device, timeline, NULL);
    spare = epilogue.memory = (xd_memory_t){.address = 0};
    epilogue.known = false;
    descriptor_pool = VK_NULL_HANDLE;
    command_pool = VK_NULL_HANDLE;
    timeline = VK_NULL_HANDLE;
    submitted = 0;
}

static VkResult wait_until(uint64_t serial, uint64_t nanoseconds) {
    const VkSemaphoreWaitInfo info = {VK_STRUCTURE_TYPE_SEMAPHORE_WAIT_INFO, .semaphoreCount = 1,
                                      .pSemaphores = &timeline, .pValues = &serial};
    return xd_vk.WaitSemaphores(xd_vk_context.device, &info, nanoseconds);
}

/* On a lost device, a wait may return VK_SUCCESS although the work was not done. To detect that,
 * this polls for a submission that was never made, which on a live device must time out. The
 * specification does not promise that a poll reports a loss, so this may still miss one. */
static bool is_alive(xd_reason_t *reason) {
    const VkResult result = wait_until(submitted + FAR_AHEAD, 0);
    return result == VK_TIMEOUT || xd_vk_check(result == VK_SUCCESS ? VK_ERROR_DEVICE_LOST : result,
                                               "vkWaitSemaphores", reason);
}

bool xd_vk_wait(const xd_mark_t *mark, bool *reached, xd_reason_t *reason) {
    const VkResult result = wait_until(mark->serial, reached ? 0 : UINT64_MAX);
    if (reached)
        *reached = result == VK_SUCCESS;
    return (reached && result == VK_TIMEOUT) ||
           (xd_vk_check(result, "vkWaitSemaphores", reason) && is_alive(reason));
}

bool xd_vk_record(xd_queue_t *queue, xd_mark_t *mark, xd_reason_t *reason) {
    (void)queue, (void)reason;
    mark->serial = submitted;
    return true;
}

bool xd_vk_finish(xd_queue_t *queue, xd_reason_t *reason) {
    (void)queue;
    return xd_vk_wait(&(xd_mark_t){.serial = submitted}, NULL, reason);
}

/* Returns the next command buffer, ready to record, and holds `lock` until submit is called. On
 * failure it returns NULL with the lock released. */
static VkCommandBuffer begin(xd_reason_t *reason) {
    const VkCommandBufferBeginInfo info = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
                                           .flags = VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT};
    pthread_mutex_lock(&lock);
    VkCommandBuffer buffer = commands[submitted % RING];
    /* The submission that found the device lost has left its buffer pending, so it cannot be
     * reset. */
    if (xd_vulkan_device.lost)
        *reason = xd_vulkan_device.loss;
    else if ((submitted < RING || xd_vk_check(wait_until(submitted + 1 - RING, UINT64_MAX),
                                              "vkWaitSemaphores", reason)) &&
             XD_VK(reason, ResetCommandBuffer, buffer, 0) &&
             XD_VK(reason, BeginCommandBuffer, buffer, &info))
        return buffer;
    pthread_mutex_unlock(&lock);
    return NULL;
}

static void add_barrier(VkCommandBuffer buffer) {
    const VkPipelineStageFlags stages =
        VK_PIPELINE_STAGE_TRANSFER_BIT | VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT;
    const VkMemoryBarrier barrier = {
        VK_STRUCTURE_TYPE_MEMORY_BARRIER, NULL, VK_ACCESS_MEMORY_WRITE_BIT,
        VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT | VK_ACCESS_HOST_READ_BIT};
    xd_vk.CmdPipelineBarrier(buffer, stages, stages | VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &barrier, 0,
                             NULL, 0, NULL);
}

/* Ends and submits a buffer from begin, and releases `lock` whether or not that succeeds. */
static bool submit(VkCommandBuffer buffer, xd_reason_t *reason) {
    add_barrier(buffer);
    const uint64_t serial = submitted + 1;
    const VkTimelineSemaphoreSubmitInfo signal = {VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO,
                                                  .signalSemaphoreValueCount = 1,
                                                  .pSignalSemaphoreValues = &serial};
    const VkSubmitInfo info = {VK_STRUCTURE_TYPE_SUBMIT_INFO, &signal,
                               .commandBufferCount = 1,       .pCommandBuffers = &buffer,
                               .signalSemaphoreCount = 1,     .pSignalSemaphores = &timeline};
    const bool ok = XD_VK(reason, EndCommandBuffer, buffer) &&
                    XD_VK(reason, QueueSubmit, device_queue, 1, &info, VK_NULL_HANDLE);
    submitted += ok;
    epilogue.known &= ok;
    pthread_mutex_unlock(&lock);
    return ok;
}

bool xd_vk_copy(xd_queue_t *queue, xd_address_t to, xd_address_t from, size_t bytes,
                xd_reason_t *reason) {
    (void)queue;
    VkDescriptorBufferInfo source, target;
    if (!xd_vk_resolve((xd_address_range_t){from, from + bytes}, &source, reason) ||
        !xd_vk_resolve((xd_address_range_t){to, to + bytes}, &target, reason))
        return false;
    VkCommandBuffer buffer = begin(reason);
    if (buffer)
        xd_vk.CmdCopyBuffer(buffer, source.buffer, target.buffer, 1,
                            &(VkBufferCopy){source.offset, target.offset, bytes});
    return buffer && submit(buffer, reason);
}

bool xd_vk_fill(xd_queue_t *queue, xd_address_range_t span, xd_reason_t *reason) {
    (void)queue;
    assert(span.begin % 4 == 0 && span.end % 4 == 0);
    VkDescriptorBufferInfo target;
    VkCommandBuffer buffer = xd_vk_resolve(span, &target, reason) ? begin(reason) : NULL;
    if (buffer)
        xd_vk.CmdFillBuffer(buffer, target.buffer, target.offset, target.range, 0);
    return buffer && submit(buffer, reason);
}

/* Fills in `bound` with each span, extended down to an aligned start, and with the epilogue's
 * buffer. Sets `args` to the launch's arguments with each address turned into an index of elements
 * from that start. The table and the exponents, which only GEMM has, begin their buffers. */
static bool bind_spans(const xd_launch_t *launch, const xd_variant_t *variant,
                       VkDescriptorBufferInfo bound[], xd_args_t *args, xd_reason_t *reason) {
    *args = launch->args;
    for (int i = 0; i < XD_BINDINGS; i++) {
        xd_address_range_t span = launch->spans[i];
        if (span.begin == span.end)
            span = (xd_address_range_t){spare.address, spare.address + spare.bytes};
        span.begin -= span.begin % xd_vk_context.alignment;
        if (!xd_vk_resolve(span, &bound[i], reason))
            return false;
        if (i == XD_BINDING_BIAS && launch->spans[i].begin != launch->spans[i].end)
            args->gemm.epilogue.bias = (args->gemm.epilogue.bias - (int64_t)span.begin) /
                                       xd_type_size(xd_type(variant->type)->sum);
        else if (i < XD_OPERANDS)
            args->addresses[i] = (args->addresses[i] - (int64_t)span.begin) /
                                 xd_variant_size(variant, (xd_operand_t)i);
        else if (launch->spans[i].begin != launch->spans[i].end)
            args->addresses[i] = 0;
    }
    const xd_address_t values = epilogue.memory.address;
    return xd_vk_resolve((xd_address_range_t){values, values + sizeof epilogue.values},
                         &bound[XD_VK_EPILOGUE], reason);
}

/* Records an update of the epilogue's buffer, unless that has these values already. */
static void update_epilogue(VkCommandBuffer buffer, VkDescriptorBufferInfo bound,
                            const struct EpilogueArgs *values) {
    if (!epilogue.known || memcmp(&epilogue.values, values, sizeof *values) != 0) {
        xd_vk.CmdUpdateBuffer(buffer, bound.buffer, bound.offset, sizeof *values, values);
        add_barrier(buffer);
    }
    epilogue.values = *values;
    epilogue.known = true;
}

bool xd_vk_launch(xd_queue_t *queue, const xd_gpu_plan_t *plan, void *kernel,
                  const xd_launch_t *launch, xd_reason_t *reason) {
    (void)queue;
    VkDescriptorBufferInfo bound[XD_VK_DESCRIPTORS];
    xd_args_t args;
    VkCommandBuffer buffer =
        bind_spans(launch, plan->variant, bound, &args, reason) ? begin(reason) : NULL;
    if (!buffer)
        return false;
    update_epilogue(buffer, bound[XD_VK_EPILOGUE], &args.gemm.epilogue);
    const VkWriteDescriptorSet write = {
        VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET, .dstSet = sets[submitted % RING],
        .descriptorCount = XD_VK_DESCRIPTORS, .descriptorType = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
        .pBufferInfo = bound};
    const int64_t rows = xd_ceil_div(launch->blocks, xd_vk_context.most_groups);
    xd_vk.UpdateDescriptorSets(xd_vk_context.device, 1, &write, 0, NULL);
    xd_vk.CmdBindPipeline(buffer, VK_PIPELINE_BIND_POINT_COMPUTE, xd_vk_pipeline(kernel));
    xd_vk.CmdBindDescriptorSets(buffer, VK_PIPELINE_BIND_POINT_COMPUTE, xd_vk_context.layout, 0, 1,
                                &write.dstSet, 0, NULL);
    xd_vk.CmdPushConstants(buffer, xd_vk_context.layout, VK_SHADER_STAGE_COMPUTE_BIT, 0,
                           XD_PUSHED_BYTES, &args);
    xd_vk.CmdDispatch(buffer, (uint32_t)xd_ceil_div(launch->blocks, rows), (uint32_t)rows, 1);
    return submit(buffer, reason);
}
