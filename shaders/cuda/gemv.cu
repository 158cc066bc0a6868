#include "cuda/prelude.cuh"

#include "common/gemv.h"
