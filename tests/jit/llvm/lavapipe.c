/* The LLVM tier beside Mesa's software Vulkan driver, which compiles with an LLVM of its own. */
#include "tests/support/gemm/problem.h"

#include <vulkan/vulkan.h>

#define CHECK(call) assert_int_equal(call, VK_SUCCESS)

/* SPIR-V for a compute shader whose main does nothing. */
static const uint32_t shader[] = {
    0x07230203, 0x00010000, 0, 5,          0,         0x00020011, 1,          0x0003000e, 0, 1,
    0x0005000f, 5,          1, 0x6e69616d, 0,         0x00060010, 1,          17,         1, 1,
    1,          0x00020013, 2, 0x00030021, 3,         2,          0x00050036, 2,          1, 0,
    3,          0x000200f8, 4, 0x000100fd, 0x00010038};

static VkDevice open_software_device(void) {
    VkInstance instance;
    VkPhysicalDevice physical[16];
    uint32_t count = COUNT(physical);
    if (vkCreateInstance(&(VkInstanceCreateInfo){.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO},
                         NULL, &instance) != VK_SUCCESS ||
        vkEnumeratePhysicalDevices(instance, &count, physical) < 0)
        return NULL;
    const VkDeviceQueueCreateInfo queue = {VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                           .queueCount = 1, .pQueuePriorities = &(float){1}};
    const VkDeviceCreateInfo info = {VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                     .queueCreateInfoCount = 1, .pQueueCreateInfos = &queue};
    VkDevice device = NULL;
    for (uint32_t i = 0; i < count && !device; i++) {
        VkPhysicalDeviceProperties properties;
        vkGetPhysicalDeviceProperties(physical[i], &properties);
        if (properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU)
            CHECK(vkCreateDevice(physical[i], &info, NULL, &device));
    }
    return device;
}

static VkPipeline create_pipeline(VkDevice device) {
    VkComputePipelineCreateInfo info = {
        VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
        .stage = {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                  .stage = VK_SHADER_STAGE_COMPUTE_BIT, .pName = "main"}};
    const VkShaderModuleCreateInfo code = {VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                           .codeSize = sizeof shader, .pCode = shader};
    const VkPipelineLayoutCreateInfo layout = {.sType =
                                                   VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO};
    VkPipeline pipeline;
    CHECK(vkCreateShaderModule(device, &code, NULL, &info.stage.module));
    CHECK(vkCreatePipelineLayout(device, &layout, NULL, &info.layout));
    CHECK(vkCreateComputePipelines(device, VK_NULL_HANDLE, 1, &info, NULL, &pipeline));
    return pipeline;
}

/* The driver compiles a shader when it is first dispatched. */
static void run_shader(VkDevice device) {
    VkCommandBufferAllocateInfo allocation = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                              .commandBufferCount = 1};
    const VkCommandPoolCreateInfo pool = {.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO};
    const VkCommandBufferBeginInfo begin = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
    VkCommandBuffer commands;
    VkQueue queue;
    CHECK(vkCreateCommandPool(device, &pool, NULL, &allocation.commandPool));
    CHECK(vkAllocateCommandBuffers(device, &allocation, &commands));
    CHECK(vkBeginCommandBuffer(commands, &begin));
    vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, create_pipeline(device));
    vkCmdDispatch(commands, 1, 1, 1);
    CHECK(vkEndCommandBuffer(commands));
    vkGetDeviceQueue(device, 0, 0, &queue);
    const VkSubmitInfo submit = {VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1,
                                 .pCommandBuffers = &commands};
    CHECK(vkQueueSubmit(queue, 1, &submit, VK_NULL_HANDLE));
    CHECK(vkQueueWaitIdle(queue));
}

TEST(both_compile_in_one_process) {
    NEED_LLVM();
    VkDevice device = open_software_device();
    if (!device)
        SKIP("no software Vulkan driver: install mesa-vulkan-drivers");
    for (int turn = 0; turn < 3; turn++) {
        const xd_gemm_config_t *config = NULL;
        for (int uses = 0; uses < 8; uses++)
            config = dispatch(plain_shape(13, 13, 5 + turn), NULL);
        run_shader(device);
        xd_registry_wait(NULL);
        assert_string_equal(xd_gemm_tier(config), "llvm");
        expect_config_right(config);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(both_compile_in_one_process)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
