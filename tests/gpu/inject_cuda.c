#include "tests/gpu/inject.h"

#include "tests/support/cuda/stand_in.h"

#include <cuda.h>

void inject(int nth, fault_t fault) {
    static const int codes[] = {CUDA_ERROR_OUT_OF_MEMORY, CUDA_ERROR_INVALID_VALUE,
                                CUDA_ERROR_ILLEGAL_ADDRESS};
    stand_in_fail(nth ? "*" : NULL, nth, codes[fault]);
}

bool injected(void) {
    return stand_in_failed();
}

/* NVRTC keeps a program whose destruction was made to fail. */
// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
const char *__lsan_default_suppressions(void);
const char *__lsan_default_suppressions(void) {
    return "leak:libnvrtc";
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
