/* The Vulkan device and its tiers. They have their names with or without Vulkan in the build. */
#ifndef XD_JIT_VULKAN_TIERS_H
#define XD_JIT_VULKAN_TIERS_H

#include "jit/gpu/device/device.h"

extern xd_device_t xd_vulkan_device;
extern const xd_tier_t xd_vulkan_tier, xd_vulkan_fft_tier; /* the link that stands for them all */
extern const xd_operations_t xd_vulkan_operations;

/* Vulkan has no addresses of its own, so xd makes them up: this bit, a buffer's number and an
 * offset. No host address has the bit, and no range reaches from one buffer to the next. */
enum { XD_VULKAN_MARK_BIT = 54, XD_VULKAN_OFFSET_BITS = 38 };

static inline bool xd_is_vulkan_address(xd_address_t address) {
    return address >> XD_VULKAN_MARK_BIT == 1;
}

#endif
