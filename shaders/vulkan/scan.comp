#version 450
#extension GL_GOOGLE_include_directive : require
#if BITS == 64
#include "vulkan/binary64.glsl"
#else
// Elements are read as integers, because a device may take a subnormal float for zero.
#extension GL_EXT_shader_16bit_storage : require
#define stored uint
#define FROM_WORD uint
#define TO_WORD uint
#include "vulkan/prelude.glsl"
uint to_bits(uint x) { return x; }
#include "common/binary32.h"
#endif
#include "common/scan.h"

void main() { run_block(args, block_number(), int(gl_LocalInvocationIndex)); }
