/* Which devices and tiers work on this machine, as found by trying them. */
#ifndef XD_CAPS_H
#define XD_CAPS_H

#include <xd/base.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A tier is usable if one of its kernels was built and, on a GPU, passed its precision probe. */
typedef struct xd_tier_caps_t {
    int usable;
    char reason[256]; /* why not; else empty */
} xd_tier_caps_t;

/* The one device that xd uses through CUDA, or through Vulkan. */
typedef struct xd_device_caps_t {
    int usable;
    int software;     /* it runs on the CPU, and so gets work only on request */
    int index, count; /* it is number `index`, from 0, of those that xd can choose from */
    char name[256], driver[256];
    char reason[256]; /* why there is none; else empty */
} xd_device_caps_t;

/* Later releases may append members. */
typedef struct xd_caps_t {
    xd_device_caps_t cuda, vulkan;
    xd_tier_caps_t llvm;
    xd_tier_caps_t cublas, cuda_f64, cuda_f32, cuda_wmma;
    xd_tier_caps_t vulkan_f64, vulkan_df64, vulkan_f32, vulkan_coopmat;
} xd_caps_t;

/* The first call loads LLVM and the GPU drivers and tries every tier, which may take seconds. It
 * never fails or prints. The result is never NULL, never changes and is never freed. */
XD_API const xd_caps_t *xd_caps(void);

/* Whether vulkan-df64 delivers 40 bits. It tries only that tier, and only once. */
XD_API int xd_df64_usable(void);
/* Whether vulkan-coopmat really multiplies. It tries only that tier, and only once. */
XD_API int xd_coopmat_usable(void);

#ifdef __cplusplus
}
#endif
#endif
