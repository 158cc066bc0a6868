/* Which cards the job may use. A scheduler hides the others by CUDA_VISIBLE_DEVICES or
 * ROCR_VISIBLE_DEVICES, which Vulkan's drivers ignore. A card that cannot be shown to be on its
 * vendor's list counts as hidden. */
#ifndef XD_JIT_VULKAN_VISIBLE_H
#define XD_JIT_VULKAN_VISIBLE_H

#include "jit/vulkan/loader.h"

/* For a device of Vulkan 1.2 or later. Call while the device is being opened. */
bool xd_vk_is_visible(VkPhysicalDevice physical);

/* Whether `list`, a value of ROCR_VISIBLE_DEVICES, names the card at a PCI address. `location` is
 * bus << 8 | device << 3 | function. `root` precedes the paths in /sys and /dev, and is empty but
 * in tests. */
bool xd_rocr_lists(const char *root, const char *list, uint32_t domain, uint32_t location);

#endif
