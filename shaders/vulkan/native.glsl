// Elements of BITS bits, on a device that computes in that type.
#if BITS == 64
#define stored double
#else
#define stored float
#endif
#include "vulkan/prelude.glsl"

#if BITS == 64
double from_bits(uint low, uint high) { return packDouble2x32(uvec2(low, high)); }
#else
float from_bits(uint low, uint high) { return uintBitsToFloat(low); }
uint to_bits(float x) { return floatBitsToUint(x); }
#endif
