/* The Vulkan device and its tiers, which are static and live as long as the process. The device and
 * tiers exist in a build without Vulkan too, so that their names are known; opening then
 * declines. */
#ifndef XD_JIT_VULKAN_TIERS_H
#define XD_JIT_VULKAN_TIERS_H

#include "jit/gpu/device/device.h"

extern xd_device_t xd_vulkan_device;
/* xd_vulkan_tier is a chain's one link for all of Vulkan's GEMM tiers, and its build chooses among
 * them. xd_vulkan_fft_tier is the link for FFTs. */
extern const xd_tier_t xd_vulkan_tier, xd_vulkan_fft_tier;
extern const xd_operations_t xd_vulkan_operations;

/* xd makes up an address for each byte of a Vulkan buffer. From the top, it has the mark bit, the
 * buffer's number, and an offset of XD_VULKAN_OFFSET_BITS bits. No host address has the mark bit,
 * and buffers lie so far apart that no binding reaches from one into the next. */
enum { XD_VULKAN_MARK_BIT = 54, XD_VULKAN_OFFSET_BITS = 38 };

static inline bool xd_is_vulkan_address(xd_address_t address) {
    return address >> XD_VULKAN_MARK_BIT == 1;
}

#endif
