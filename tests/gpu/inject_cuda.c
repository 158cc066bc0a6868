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
