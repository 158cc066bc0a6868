/* For tests that link xd's own objects, to supply the clock of its timings and to swap its shaders.
 * XD_TEST_DEVICE is "cuda" or "vulkan". Each case runs in a child, as a device opens only once. */
#ifndef XD_TESTS_RIG_H
#define XD_TESTS_RIG_H

#include "jit/gpu/device/device.h"
#include "tests/support/mirror.h"

typedef struct {
    double cpu, gpu;        /* what a timed run seems to take, for each of its items */
    double latency;         /* and on the GPU, whatever their number */
    double tick[2];         /* what an FFT seems to take on the GPU, and on the CPU */
    const char *favourite;  /* a tier that takes half the time of the others */
    const char *bad_shader; /* the name of one that is replaced by its faulty twin */
    long delay;             /* the microseconds by which a run is really held up */
    atomic_int running;
} rig_t;

extern rig_t rig;

xd_placement_t tested_placement(void);
xd_device_t *tested_device(void);

/* The first on CUDA, the second on Vulkan. */
const char *either(const char *cuda, const char *vulkan);

/* in_child, with a software device admitted, the other interface hidden and the trace on. */
const char *in_rig(void (*body)(void), const char *setting, const char *another);

/* A shape that passes the gates. */
xd_gemm_shape_t heavy_shape(xd_data_t type);

/* Dispatches, calls until the shape is hot, and waits for its promotion. */
const xd_gemm_config_t *heated(problem_t *problem, xd_accuracy_t accuracy);

/* Runs it once more, and checks the result by the rules of the tier that ran. Returns that tier. */
const char *checked_call(problem_t *problem, const xd_gemm_config_t *config);

bool is_cpu_tier(const char *tier);

#endif
