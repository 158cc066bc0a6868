#define ARGS FftArgs
#include "cuda/prelude.cuh"

#include "common/fft.h"
