/* Answers that Vulkan allows a driver, but that lavapipe never gives. */
#include "tests/jit/gpu/fixture/fixture.h"

#include "jit/vulkan/loader.h"

enum { LARGEST_BUFFER = 16 << 20 };

static xd_vk_t real;

static void describe(VkPhysicalDevice device, VkPhysicalDeviceProperties2 *properties) {
    real.GetPhysicalDeviceProperties2(device, properties);
    for (VkBaseOutStructure *part = properties->pNext; part; part = part->pNext)
        if (part->sType == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_PROPERTIES)
            ((VkPhysicalDeviceVulkan13Properties *)part)->maxBufferSize = LARGEST_BUFFER;
}

static VkResult fail_to_map(VkDevice device, VkDeviceMemory memory, VkDeviceSize offset,
                            VkDeviceSize size, VkMemoryMapFlags flags, void **out) {
    (void)device, (void)memory, (void)offset, (void)size, (void)flags, (void)out;
    return VK_ERROR_MEMORY_MAP_FAILED;
}

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names
__typeof__(xd_vk_load) __real_xd_vk_load, __wrap_xd_vk_load;

bool __wrap_xd_vk_load(VkInstance *instance, xd_reason_t *reason) {
    const bool loaded = __real_xd_vk_load(instance, reason);
    real = xd_vk;
    xd_vk.GetPhysicalDeviceProperties2 = describe;
    return loaded;
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

static void allocate_around_the_limit(void) {
    assert_non_null(xd_device_alloc(XD_PLACEMENT_VULKAN, LARGEST_BUFFER));
    assert_null(xd_device_alloc(XD_PLACEMENT_VULKAN, LARGEST_BUFFER + 1));
    expect_text(xd_last_error(), "more than the 16777216 that the device allocates at once");
}

TEST(a_buffer_may_have_a_lower_limit_than_an_allocation) {
    in_fixture(allocate_around_the_limit, NULL, NULL);
}

static void write_without_a_mapping(void) {
    void *buffer = xd_device_alloc(XD_PLACEMENT_VULKAN, 8);
    assert_non_null(buffer);
    xd_vk.MapMemory = fail_to_map;
    expect_error(xd_device_write(buffer, "letters", 8), XD_ERROR_MEMORY,
                 "vkMapMemory: out of host memory");
    xd_vk.MapMemory = real.MapMemory;
    OK(xd_device_write(buffer, "letters", 8));
}

TEST(a_failed_mapping_is_a_lack_of_memory) {
    in_fixture(write_without_a_mapping, NULL, NULL);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_buffer_may_have_a_lower_limit_than_an_allocation),
        cmocka_unit_test(a_failed_mapping_is_a_lack_of_memory),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
