// Elements of BITS bits, on a device that computes in that type. If the includer defines COMPLEX,
// an element is a pair of `component`.
#if BITS == 64 && defined(COMPLEX)
#define component double
#define stored dvec2
#elif defined(COMPLEX)
#define component float
#define stored vec2
#elif BITS == 64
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

#ifdef COMPLEX
stored pair(component x, component y) { return stored(x, y); }
#endif
