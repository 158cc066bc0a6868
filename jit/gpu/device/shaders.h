/* The files of shaders/, embedded at build time: SPIR-V for Vulkan, and source for CUDA. They are
 * constant static data, which any thread may read. */
#ifndef XD_JIT_GPU_DEVICE_SHADERS_H
#define XD_JIT_GPU_DEVICE_SHADERS_H

#include <stddef.h>

typedef struct {
    const char *name;
    const void *data; /* aligned to 4, and followed by a zero byte */
    size_t bytes;
} xd_shader_t;

/* Ends with a NULL name. */
extern const xd_shader_t xd_shaders[];

/* The file of this name, such as "fft.spv" or "cuda/fft.cu"; NULL if xd was built without it. */
const xd_shader_t *xd_shader(const char *name);

#endif
