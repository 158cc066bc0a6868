#include "cuda/prelude.cuh"

#include "common/binary32.h"
#include "common/scan.h"
