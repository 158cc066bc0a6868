# Each fused multiply-add loses its addend.
/^#include "common/i\
#define fma(x, y, z) ((x) * (y))
