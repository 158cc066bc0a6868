/* The list of all tiers, the settings that choose among them, and the linking of tiers into a
 * zeroed chain. After xd_read_choice, any thread may call these functions. */
#ifndef XD_LIB_TIERS_LINKS_H
#define XD_LIB_TIERS_LINKS_H

#include "jit/gpu/device/device.h"

#include <xd/backend.h>

/* Indices of xd_tiers, in the order in which tiers are tried. Those below XD_PROVIDERS are
 * providers. XD_TIER_CUDA and XD_TIER_VULKAN each stand for all the tiers of that device, which are
 * tried once the CPU has its kernel. XD_TIER_AUTO and XD_TIER_UNKNOWN are only results of reading
 * the settings. */
enum {
    XD_TIER_MKL,
    XD_TIER_XSMM,
    XD_TIER_BLAS,
    XD_TIER_LLVM,
    XD_TIER_GENERIC,
    XD_TIER_CUDA,
    XD_TIER_VULKAN,
    XD_TIER_AUTO,
    XD_TIER_UNKNOWN
};
enum { XD_PROVIDERS = XD_TIER_BLAS + 1 };

/* The last two have elements only at XD_TIER_CUDA and XD_TIER_VULKAN. */
extern const xd_tier_t *const xd_tiers[], *const xd_fft_tiers[];
extern xd_device_t *const xd_devices[];

/* What XD_REQUIRE_TIER and XD_GEMM_BACKEND ask for. */
typedef struct {
    int start;              /* the index in xd_tiers at which chains start, or XD_TIER_AUTO */
    const xd_tier_t *named; /* the tier that a setting names, or NULL */
    bool pinned;            /* XD_REQUIRE_TIER requires that tier */
} xd_choice_t;

extern __attribute__((visibility("hidden"))) xd_choice_t xd_choice;

/* Sets xd_choice. False, with `reason`, if XD_REQUIRE_TIER names no tier. */
bool xd_read_choice(xd_reason_t *reason);

bool xd_names_a_device(void);

/* Begins a chain, and links the CPU's tiers from xd_choice.start on. `backend` may be NULL. False
 * if the pinned tier is a provider that `backend` lacks for this type. */
bool xd_link_cpu_tiers(xd_chain_t *chain, const xd_gemm_backend_t *backend, xd_data_t type);

/* Appends the devices that the settings allow. `links` is xd_tiers or xd_fft_tiers. */
void xd_link_devices(xd_chain_t *chain, const xd_tier_t *const links[]);

/* Each of these makes a whole chain: for operands on a device, for a call that requires `tier` of a
 * device, and for FFTs. `device` is XD_TIER_CUDA or XD_TIER_VULKAN. */
void xd_link_resident(xd_chain_t *chain, int device);
void xd_link_required(xd_chain_t *chain, int device, const xd_tier_t *tier);
void xd_link_ffts(xd_chain_t *chain, xd_entry_fn *fallback);

/* Sets the tiers of a zeroed chain for a kind of problem that only the generic tier and `llvm`, the
 * kind's own tier of that name, can run. The fallback has no entry point: callers run the generic
 * kernel, and count and sample their uses, themselves. Call it after xd_start. Returns false, and
 * does not set the last error, if XD_REQUIRE_TIER names any other tier. */
bool xd_link_llvm_only(xd_chain_t *chain, const xd_tier_t *llvm);

#endif
