#version 450
#extension GL_GOOGLE_include_directive : require
#if BITS == 64
#include "vulkan/binary64.glsl"
#else
#include "vulkan/native.glsl"
#include "common/binary32.h"
#endif
#include "common/scan.h"

void main() { run_block(piece, block_number(), int(gl_LocalInvocationIndex)); }
