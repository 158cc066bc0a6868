/* Whether the device has cooperative matrices, and which tile to use. */
#include "jit/vulkan/context.h"

#include "registry/base/settings.h"

#include <stdlib.h>

/* The extension's constants and structures, declared here because Debian 12's headers predate
 * it. */
enum { FEATURES_TYPE = 1000506000, TILE_TYPE = 1000506001 };
enum { COMPONENT_F16 = 0, COMPONENT_F32 = 1, SCOPE_SUBGROUP = 3, MAX_TILES = 256 };

typedef struct {
    uint32_t type;
    void *next;
    VkBool32 matrices, robust_access;
} features_t;

typedef struct { // NOLINT(clang-analyzer-optin.performance.Padding)
    uint32_t type;
    void *next;
    uint32_t m, n, k, a, b, c, result;
    VkBool32 saturates;
    uint32_t scope;
} tile_t;

typedef VkResult list_tiles_fn(VkPhysicalDevice, uint32_t *, tile_t *);

/* Vulkan 1.3 is needed for computeFullSubgroups, without which a subgroup's size would be
 * unknown. */
static bool has_features(void) {
    if (xd_vk_context.version < VK_API_VERSION_1_3)
        return false;
    features_t own = {.type = FEATURES_TYPE};
    VkPhysicalDeviceVulkan12Features v12 = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES,
                                            .pNext = &own};
    VkPhysicalDeviceVulkan11Features v11 = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES,
                                            .pNext = &v12};
    VkPhysicalDeviceFeatures2 all = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, .pNext = &v11};
    xd_vk.GetPhysicalDeviceFeatures2(xd_vk_context.physical, &all);
    return own.matrices && v11.storageBuffer16BitAccess && v12.shaderFloat16 &&
           v12.vulkanMemoryModel;
}

static bool is_supported_size(uint32_t size) {
    return size == 8 || size == 16;
}

/* Chooses the largest suitable tile, which is the fastest. It must be one that the driver lists,
 * because any other may hang the device. */
static bool choose_tile(xd_limits_t *limits) {
    list_tiles_fn *list = (list_tiles_fn *)xd_vk.GetInstanceProcAddr(
        xd_vk_context.instance, "vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR");
    tile_t tiles[MAX_TILES];
    uint32_t count = MAX_TILES;
    for (uint32_t i = 0; i < count; i++)
        tiles[i] = (tile_t){.type = TILE_TYPE};
    if (!list || list(xd_vk_context.physical, &count, tiles) < 0)
        return false;
    for (const tile_t *t = tiles; t < tiles + count; t++)
        if (t->a == COMPONENT_F16 && t->b == COMPONENT_F16 && t->c == COMPONENT_F32 &&
            t->result == COMPONENT_F32 && t->scope == SCOPE_SUBGROUP && !t->saturates &&
            is_supported_size(t->m) && is_supported_size(t->n) && is_supported_size(t->k) &&
            (int)(t->m * t->n * t->k) > limits->mm * limits->mn * limits->mk) {
            limits->mm = (int)t->m;
            limits->mn = (int)t->n;
            limits->mk = (int)t->k;
        }
    return limits->mm > 0;
}

void *xd_vk_find_coopmat(xd_limits_t *limits, xd_reason_t *reason) {
    static features_t own = {.type = FEATURES_TYPE, .matrices = VK_TRUE};
    static VkPhysicalDeviceVulkan13Features v13 = {
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES, &own,
        .computeFullSubgroups = VK_TRUE};
    static VkPhysicalDeviceVulkan11Features v11 = {
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES, &v13,
        .storageBuffer16BitAccess = VK_TRUE};
    if (!xd_settings()->vk_coopmat)
        xd_decline(reason, "XD_VK_COOPMAT=0 turns cooperative matrices off");
    else if (!xd_vk_has_extension(xd_vk_context.physical, XD_VK_COOPMAT_EXTENSION))
        xd_decline(reason, "the driver lacks " XD_VK_COOPMAT_EXTENSION);
    else if (!has_features())
        xd_decline(reason, "the device lacks Vulkan 1.3, cooperativeMatrix, shaderFloat16, "
                           "storageBuffer16BitAccess or vulkanMemoryModel");
    else if (!choose_tile(limits))
        xd_decline(reason, "the device has no matrix tile of f16 with f32 sums");
    else
        return &v11;
    return NULL;
}
