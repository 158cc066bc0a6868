#include "jit/vulkan/loader.h"

#include "jit/gpu/device/library.h"
#include "jit/vulkan/tiers.h"

#include <stdlib.h>

xd_vk_t xd_vk;

bool xd_vk_check(VkResult result, const char *function, xd_reason_t *reason) {
    switch (result) {
    case VK_SUCCESS:
    case VK_INCOMPLETE: return true;
    case VK_ERROR_MEMORY_MAP_FAILED:
    case VK_ERROR_OUT_OF_HOST_MEMORY:
        return xd_give_up(reason, XD_ERROR_MEMORY, "%s: out of host memory", function);
    case VK_ERROR_TOO_MANY_OBJECTS:
    case VK_ERROR_OUT_OF_DEVICE_MEMORY:
        return xd_give_up(reason, XD_ERROR_MEMORY, "%s: out of device memory", function);
    case VK_ERROR_INCOMPATIBLE_DRIVER: return xd_decline(reason, "no Vulkan driver is installed");
    case VK_ERROR_DEVICE_LOST:
        xd_give_up(reason, XD_ERROR_DEVICE, "%s: VK_ERROR_DEVICE_LOST", function);
        xd_device_lose(&xd_vulkan_device, reason);
        return false;
    default:
        return xd_give_up(reason, XD_ERROR_DEVICE, "%s failed with VkResult %d", function,
                          (int)result);
    }
}

bool xd_vk_load(VkInstance *instance, xd_reason_t *reason) {
    void *loader = xd_open_driver("libvulkan.so.1", "no Vulkan loader", reason);
    if (!loader ||
        !xd_find_symbols(
            loader, &(xd_symbol_t){"vkGetInstanceProcAddr", (void *)&xd_vk.GetInstanceProcAddr}, 1,
            reason))
        return false;
    const PFN_vkCreateInstance create =
        (PFN_vkCreateInstance)xd_vk.GetInstanceProcAddr(NULL, "vkCreateInstance");
    const VkApplicationInfo application = {VK_STRUCTURE_TYPE_APPLICATION_INFO, .pEngineName = "xd",
                                           .apiVersion = VK_API_VERSION_1_3};
    const VkInstanceCreateInfo info = {VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                       .pApplicationInfo = &application};
    if (!xd_vk_check(create(&info, NULL, instance), "vkCreateInstance", reason))
        return false;
#define XD_VK_SYMBOL(name) {"vk" #name, (void *)&xd_vk.name},
    static const xd_symbol_t symbols[] = {XD_VK_FUNCTIONS(XD_VK_SYMBOL)};
    for (size_t i = 0; i < XD_COUNT(symbols); i++) {
        const PFN_vkVoidFunction function = xd_vk.GetInstanceProcAddr(*instance, symbols[i].name);
        if (!function)
            return xd_decline(reason, "the Vulkan loader lacks %s, of Vulkan 1.2", symbols[i].name);
        memcpy(symbols[i].to, (const void *)&function, sizeof function);
    }
    return true;
}

bool xd_vk_has_extension(VkPhysicalDevice physical, const char *name) {
    uint32_t count = 0;
    xd_vk.EnumerateDeviceExtensionProperties(physical, NULL, &count, NULL);
    VkExtensionProperties *all = calloc(count + 1, sizeof *all);
    bool found = false;
    if (all && xd_vk.EnumerateDeviceExtensionProperties(physical, NULL, &count, all) >= 0)
        for (uint32_t i = 0; i < count; i++)
            found |= strcmp(all[i].extensionName, name) == 0;
    free(all);
    return found;
}
