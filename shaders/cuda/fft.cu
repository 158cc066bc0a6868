#include "cuda/prelude.cuh"

#include "common/fft.h"
