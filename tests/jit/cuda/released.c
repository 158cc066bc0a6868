/* xd_caps leaves no context on the GPU. Only a real cuBLAS can show this, since its own copy of the
 * CUDA runtime may retain the primary context. */
#include "tests/jit/cuda/driver.h"

#include <xd/caps.h>

TEST(the_primary_context_is_inactive_after_cublas_has_run) {
    const xd_caps_t *caps = xd_caps();
    if (!caps->cublas.usable)
        fail_msg("%s", caps->cublas.reason);
    CUdevice device;
    unsigned flags;
    int active = 1;
    CU(cuDeviceGet, &device, caps->cuda.index);
    CU(cuDevicePrimaryCtxGetState, device, &flags, &active);
    assert_int_equal(active, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_primary_context_is_inactive_after_cublas_has_run)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
