#define COMPLEX
#include "cuda/prelude.cuh"

const bool SCALED = false;
const int LEAST_SCALE = 0;

#include "common/complex.h"

#include "common/epilogue.h"
#include "common/panel.h"
#include "common/tile.h"
