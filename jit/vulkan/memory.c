/* Vulkan's buffers, and the table that maps xd's made-up addresses (see tiers.h) to them. */
#include "jit/vulkan/context.h"

#include <pthread.h>

enum { MAX_BUFFERS = 1 << 14 };

typedef struct {
    VkBuffer buffer;
    VkDeviceMemory memory;
    size_t bytes; /* 0 if the entry is free */
} entry_t;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static entry_t entries[MAX_BUFFERS];
static uint32_t latest;
static _Atomic uint32_t live; /* counts buffers, including those being made or destroyed */

static xd_address_t address_of(uint64_t number) {
    return (xd_address_t)1 << XD_VULKAN_MARK_BIT | number << XD_VULKAN_OFFSET_BITS;
}

static uint64_t number_of(xd_address_t address) {
    return (address - address_of(0)) >> XD_VULKAN_OFFSET_BITS;
}

/* The entry for an address; its `bytes` is 0 if there is none. `take` also frees the entry. */
static entry_t entry_at(xd_address_t address, bool take) {
    if (number_of(address) >= MAX_BUFFERS)
        return (entry_t){.bytes = 0};
    pthread_mutex_lock(&lock);
    const entry_t entry = entries[number_of(address)];
    if (take)
        entries[number_of(address)].bytes = 0;
    pthread_mutex_unlock(&lock);
    return entry;
}

/* Numbers are given out round-robin, so that a stale address stays invalid for a long time. The
 * limit on `live` ensures that the search finds a free entry. */
static xd_address_t add_entry(entry_t entry) {
    pthread_mutex_lock(&lock);
    do
        latest = (latest + 1) % MAX_BUFFERS;
    while (entries[latest].bytes);
    entries[latest] = entry;
    const xd_address_t address = address_of(latest);
    pthread_mutex_unlock(&lock);
    return address;
}

static void destroy(entry_t entry) {
    xd_vk.DestroyBuffer(xd_vk_context.device, entry.buffer, NULL);
    xd_vk.FreeMemory(xd_vk_context.device, entry.memory, NULL);
    live--;
}

/* Vulkan guarantees every buffer a memory type with the needed properties. Pinned memory should
 * also be cached, because the host reads uncached memory slowly. */
static uint32_t memory_type(uint32_t allowed, bool pinned) {
    const VkPhysicalDeviceMemoryProperties *memory = &xd_vk_context.memory;
    const VkMemoryPropertyFlags needed =
        pinned ? VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT
               : VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT;
    const VkMemoryPropertyFlags preferred[] = {
        needed | (pinned ? VK_MEMORY_PROPERTY_HOST_CACHED_BIT : 0), needed};
    for (size_t i = 0; i < XD_COUNT(preferred); i++)
        for (uint32_t type = 0; type < memory->memoryTypeCount; type++)
            if (allowed >> type & 1 &&
                (memory->memoryTypes[type].propertyFlags & preferred[i]) == preferred[i])
                return type;
    return 0;
}

static bool create(entry_t *entry, bool pinned, void **host, xd_reason_t *reason) {
    VkDevice device = xd_vk_context.device;
    const VkBufferCreateInfo info = {VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, .size = entry->bytes,
                                     .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT |
                                              VK_BUFFER_USAGE_TRANSFER_SRC_BIT |
                                              VK_BUFFER_USAGE_TRANSFER_DST_BIT};
    VkBuffer buffer;
    if (!XD_VK(reason, CreateBuffer, device, &info, NULL, &buffer))
        return false;
    entry->buffer = buffer;
    VkMemoryRequirements needs;
    xd_vk.GetBufferMemoryRequirements(device, buffer, &needs);
    const VkMemoryAllocateInfo allocation = {
        VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, .allocationSize = needs.size,
        .memoryTypeIndex = memory_type(needs.memoryTypeBits, pinned)};
    const VkPhysicalDeviceMemoryProperties *all = &xd_vk_context.memory;
    if (needs.size > all->memoryHeaps[all->memoryTypes[allocation.memoryTypeIndex].heapIndex].size)
        return xd_give_up(reason, XD_ERROR_MEMORY, "%zu bytes are more than the device has",
                          entry->bytes);
    VkDeviceMemory memory;
    if (!XD_VK(reason, AllocateMemory, device, &allocation, NULL, &memory))
        return false;
    entry->memory = memory;
    return XD_VK(reason, BindBufferMemory, device, buffer, memory, 0) &&
           (!pinned || XD_VK(reason, MapMemory, device, memory, 0, VK_WHOLE_SIZE, 0, host));
}

bool xd_vk_allocate(size_t bytes, bool pinned, xd_memory_t *memory, xd_reason_t *reason) {
    /* A buffer takes at most half of its offsets, so that the gap to the next one exceeds the range
     * of any binding. */
    const uint64_t room = (uint64_t)1 << (XD_VULKAN_OFFSET_BITS - 1);
    const uint64_t most = xd_vk_context.most_allocated < room ? xd_vk_context.most_allocated : room;
    if (bytes > most)
        return xd_give_up(reason, XD_ERROR_MEMORY,
                          "%zu bytes are more than the %zu that the device allocates at once",
                          bytes, (size_t)most);
    entry_t entry = {.bytes = bytes};
    *memory = (xd_memory_t){.bytes = bytes};
    if (++live > xd_min(MAX_BUFFERS, xd_vk_context.most_buffers))
        xd_give_up(reason, XD_ERROR_MEMORY, "the device has as many buffers as it can");
    else if (create(&entry, pinned, &memory->host, reason))
        memory->address = add_entry(entry);
    if (!memory->address)
        destroy(entry);
    return memory->address != 0;
}

bool xd_vk_release(const xd_memory_t *memory, xd_reason_t *reason) {
    (void)reason;
    const entry_t entry = entry_at(memory->address, true);
    if (entry.bytes)
        destroy(entry);
    return true;
}

bool xd_vk_locate(xd_address_t address, xd_address_range_t *allocation, xd_reason_t *reason) {
    const xd_address_t begin = address_of(number_of(address));
    const size_t bytes = entry_at(address, false).bytes;
    if (address - begin >= bytes)
        return xd_give_up(reason, XD_ERROR_PLACEMENT, "it lies in no buffer of the Vulkan device");
    *allocation = (xd_address_range_t){begin, begin + bytes};
    return true;
}

bool xd_vk_is_device_only(xd_address_t address, bool *answer, xd_reason_t *reason) {
    (void)reason;
    *answer = xd_is_vulkan_address(address);
    return true;
}

bool xd_vk_resolve(xd_address_range_t span, VkDescriptorBufferInfo *resolved, xd_reason_t *reason) {
    const entry_t entry = entry_at(span.begin, false);
    *resolved = (VkDescriptorBufferInfo){
        entry.buffer, span.begin - address_of(number_of(span.begin)), span.end - span.begin};
    return resolved->offset + resolved->range <= entry.bytes ||
           xd_give_up(reason, XD_ERROR_PLACEMENT, "the buffer at %p has been freed",
                      xd_pointer(span.begin));
}
