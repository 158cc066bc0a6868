#version 450
#extension GL_GOOGLE_include_directive : require
#include "vulkan/native.glsl"
#include "common/gemv.h"

void main() { run_block(piece, block_number(), int(gl_LocalInvocationIndex)); }
