#include "cuda/prelude.cuh"

#include "common/real.h"

#include "common/stack.h"
