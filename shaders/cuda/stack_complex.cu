#define COMPLEX
#include "cuda/prelude.cuh"

#include "common/complex.h"

#include "common/stack.h"
