// f64 elements as pairs of words, for a device that cannot compute in that type.
#define stored uvec2
#include "vulkan/prelude.glsl"

const int NOT_FINITE = 2047, LEAST_SCALE = 1;

int biased_exponent(uvec2 x) { return int(x.y >> 20) & NOT_FINITE; }
bool is_zero(uvec2 x) { return (x.x | x.y << 1) == 0u; }
