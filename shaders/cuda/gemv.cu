#define ARGS GemvArgs
#include "cuda/prelude.cuh"

#include "common/gemv.h"
