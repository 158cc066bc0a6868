/* Chooses the physical device, reads its limits and features, and creates the logical device. */
#include "jit/vulkan/context.h"

#include "jit/vulkan/visible.h"
#include "registry/base/settings.h"
#include "registry/host/descriptors.h"

#include <glob.h>
#include <stdio.h>

enum { MAX_DEVICES = 64, MAX_FAMILIES = 16 };

xd_vk_context_t xd_vk_context;
static void *coopmat; /* from xd_vk_find_coopmat */

static void look_for_nodes(void *found) {
    glob_t nodes;
    *(bool *)found = glob("/dev/{dri/renderD,nvidia,nvgpu,dxg,mali,kgsl}*",
                          GLOB_BRACE | GLOB_NOSORT, NULL, &nodes) == 0;
    globfree(&nodes);
}

/* Looks for a GPU's device node, which is far cheaper than asking Vulkan: an instance loads every
 * installed driver, and Mesa's bring an LLVM of 100 MB. */
bool xd_vk_may_be_hardware(void) {
    bool found = xd_settings()->vk_driver_named;
    if (!found)
        xd_with_own_descriptors_if_possible(look_for_nodes, &found);
    return found;
}

/* The queue family to use, or -1 if none can compute. A family without graphics is preferred,
 * because its work does not wait behind the display's. */
static int compute_family(VkPhysicalDevice physical) {
    VkQueueFamilyProperties families[MAX_FAMILIES];
    uint32_t count = MAX_FAMILIES;
    xd_vk.GetPhysicalDeviceQueueFamilyProperties(physical, &count, families);
    int best = -1;
    for (int i = 0; i < (int)count; i++)
        if (families[i].queueFlags & VK_QUEUE_COMPUTE_BIT &&
            (best < 0 || families[best].queueFlags & VK_QUEUE_GRAPHICS_BIT))
            best = i;
    return best;
}

static bool choose_device(xd_device_t *device, xd_reason_t *reason) {
    static const VkPhysicalDeviceType kinds[] = {
        VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU, VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU,
        VK_PHYSICAL_DEVICE_TYPE_VIRTUAL_GPU, VK_PHYSICAL_DEVICE_TYPE_OTHER,
        VK_PHYSICAL_DEVICE_TYPE_CPU};
    VkPhysicalDevice all[MAX_DEVICES], usable[MAX_DEVICES];
    uint32_t found = MAX_DEVICES;
    const VkResult result = xd_vk.EnumeratePhysicalDevices(xd_vk_context.instance, &found, all);
    if (result == VK_ERROR_INITIALIZATION_FAILED) /* no driver has found its hardware */
        found = 0;
    else if (!xd_vk_check(result, "vkEnumeratePhysicalDevices", reason))
        return false;
    int count = 0, best = 0, hidden = 0;
    for (size_t kind = 0; kind < XD_COUNT(kinds); kind++) {
        for (uint32_t i = 0; i < found; i++) {
            VkPhysicalDeviceProperties properties;
            xd_vk.GetPhysicalDeviceProperties(all[i], &properties);
            if (properties.deviceType == kinds[kind] &&
                properties.apiVersion >= VK_API_VERSION_1_2 &&
                properties.limits.maxPerStageDescriptorStorageBuffers >= XD_VK_DESCRIPTORS &&
                compute_family(all[i]) >= 0) {
                if (xd_vk_is_visible(all[i]))
                    usable[count++] = all[i];
                else
                    hidden++;
            }
        }
        best = best ? best : count;
    }
    if (hidden > 0 && count == 0)
        return xd_decline(reason,
                          "CUDA_VISIBLE_DEVICES or ROCR_VISIBLE_DEVICES hides every Vulkan device");
    if (found > 0 && count == 0)
        return xd_decline(reason,
                          "no device has Vulkan 1.2, a compute queue and seven storage buffers");
    if (!xd_device_choose(device, count, best, reason))
        return false;
    xd_vk_context.physical = usable[device->index];
    xd_vk_context.family = (uint32_t)compute_family(xd_vk_context.physical);
    return true;
}

static void take_limits(xd_device_t *device, VkPhysicalDeviceLimits limits) {
    if (!xd_settings()->vk_limits) { /* the least that the specification allows */
        limits.maxComputeWorkGroupInvocations = 128;
        limits.maxComputeSharedMemorySize = 16 << 10;
        limits.maxComputeWorkGroupCount[0] = 65535;
        limits.maxStorageBufferRange = 128 << 20;
        limits.minStorageBufferOffsetAlignment = 256;
    }
    xd_vk_context.most_buffers = limits.maxMemoryAllocationCount;
    xd_vk_context.alignment = (uint64_t)xd_max(16, (int64_t)limits.minStorageBufferOffsetAlignment);
    xd_vk_context.most_groups = limits.maxComputeWorkGroupCount[0];
    device->limits = (xd_limits_t){
        .threads =
            (int)xd_min(limits.maxComputeWorkGroupInvocations, limits.maxComputeWorkGroupSize[0]),
        .shared = (int)xd_min(48 << 10, limits.maxComputeSharedMemorySize),
        .units = device->software ? 4 : 64, /* a guess, as Vulkan does not report it */
        /* Mesa 22.3 ends a shader's loops after 65,535 iterations in all. */
        .depth = device->software ? 1 << 13 : 1 << 16,
        .slow_compiler = device->software && xd_settings()->vk_limits,
        .work = (int64_t)1 << 36, /* a display's watchdog allows a launch about two seconds */
        .range =
            xd_min(INT32_MAX, limits.maxStorageBufferRange) - (int64_t)xd_vk_context.alignment};
}

static void identify_compiler(const VkPhysicalDeviceProperties *device, const char *driver) {
    const uint32_t numbers[] = {device->vendorID, device->deviceID, device->driverVersion};
    xd_digest_add(&xd_vk_context.compiler, numbers, sizeof numbers);
    xd_digest_add(&xd_vk_context.compiler, device->pipelineCacheUUID, VK_UUID_SIZE);
    xd_digest_text(&xd_vk_context.compiler, driver);
}

static void describe(xd_device_t *device) {
    VkPhysicalDeviceVulkan13Properties v13 = {
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_PROPERTIES, .maxBufferSize = UINT64_MAX};
    VkPhysicalDeviceVulkan12Properties v12 = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_PROPERTIES};
    VkPhysicalDeviceVulkan11Properties v11 = {
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_PROPERTIES, .pNext = &v12};
    VkPhysicalDeviceProperties2 v10 = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2,
                                       .pNext = &v11};
    xd_vk.GetPhysicalDeviceProperties(xd_vk_context.physical, &v10.properties);
    xd_vk_context.version = v10.properties.apiVersion;
    if (xd_vk_context.version >= VK_API_VERSION_1_3)
        v12.pNext = &v13;
    xd_vk.GetPhysicalDeviceProperties2(xd_vk_context.physical, &v10);
    xd_vk.GetPhysicalDeviceMemoryProperties(xd_vk_context.physical, &xd_vk_context.memory);
    snprintf(device->name, sizeof device->name, "%s", v10.properties.deviceName);
    snprintf(device->driver, sizeof device->driver, "%.120s %.120s", v12.driverName,
             v12.driverInfo);
    identify_compiler(&v10.properties, device->driver);
    device->software = v10.properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU;
    take_limits(device, v10.properties.limits);
    device->limits.team = (int)v11.subgroupSize;
    xd_vk_context.most_allocated = v13.maxBufferSize < v11.maxMemoryAllocationSize
                                       ? v13.maxBufferSize
                                       : v11.maxMemoryAllocationSize;
}

static bool create_device(xd_reason_t *reason) {
    xd_vk_context_t *context = &xd_vk_context;
    const VkPhysicalDeviceVulkan12Features v12 = {
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES,
        coopmat,
        .timelineSemaphore = VK_TRUE,
        .shaderFloat16 = coopmat != NULL,
        .vulkanMemoryModel = coopmat != NULL,
        .vulkanMemoryModelDeviceScope = coopmat != NULL /* for the scan's atomic */};
    const VkDeviceQueueCreateInfo queue = {VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                           .queueFamilyIndex = context->family, .queueCount = 1,
                                           .pQueuePriorities = &(float){0.5f}};
    /* A device that has this extension may not be used without it. */
    static const char portability[] = "VK_KHR_portability_subset";
    const char *const extensions[] = {coopmat ? XD_VK_COOPMAT_EXTENSION : portability, portability};
    const VkDeviceCreateInfo info = {
        VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
        &v12,
        .queueCreateInfoCount = 1,
        .pQueueCreateInfos = &queue,
        .enabledExtensionCount =
            (uint32_t)(coopmat != NULL) + xd_vk_has_extension(context->physical, portability),
        .ppEnabledExtensionNames = extensions,
        .pEnabledFeatures = &(VkPhysicalDeviceFeatures){.shaderFloat64 = context->has_f64 &&
                                                                         xd_settings()->vk_f64}};
    VkDevice device;
    if (!XD_VK(reason, CreateDevice, context->physical, &info, NULL, &device))
        return false;
    context->device = device;
    return true;
}

static void destroy_device(void) {
    xd_vk_close_queue();
    xd_vk_close_pipelines();
    xd_vk.DestroyDevice(xd_vk_context.device, NULL);
    xd_vk_context.device = VK_NULL_HANDLE;
}

static bool wake(xd_reason_t *reason) {
    if (!create_device(reason))
        return false;
    if (xd_vk_open_pipelines(reason) && xd_vk_open_queue(reason))
        return true;
    destroy_device();
    return false;
}

/* The instance is never destroyed: other threads and exit handlers may still use it. */
bool xd_vk_open(xd_device_t *device, xd_reason_t *reason) {
    if (!xd_vk_load(&xd_vk_context.instance, reason) || !choose_device(device, reason))
        return false;
    describe(device);
    VkPhysicalDeviceFeatures2 has = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2};
    xd_vk.GetPhysicalDeviceFeatures2(xd_vk_context.physical, &has);
    xd_vk_context.has_f64 = has.features.shaderFloat64;
    coopmat = xd_vk_find_coopmat(&device->limits, &xd_vk_context.no_coopmat);
    return wake(reason);
}

const xd_operations_t xd_vulkan_operations = {
    .open = xd_vk_open,
    .may_be_hardware = xd_vk_may_be_hardware,
    .supports = xd_vk_supports,
    .sleep = destroy_device,
    .wake = wake,
    .allocate = xd_vk_allocate,
    .release = xd_vk_release,
    .locate = xd_vk_locate,
    .is_device_only = xd_vk_is_device_only,
    .copy = xd_vk_copy,
    .fill = xd_vk_fill,
    .build = xd_vk_build,
    .discard = xd_vk_discard,
    .launch = xd_vk_launch,
    .record = xd_vk_record,
    .wait = xd_vk_wait,
    .finish = xd_vk_finish,
};
