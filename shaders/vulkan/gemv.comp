#version 450
#extension GL_GOOGLE_include_directive : require
#define ARGS GemvArgs
#include "vulkan/native.glsl"
#include "common/gemv.h"

void main() { run_block(args, block_number(), int(gl_LocalInvocationIndex)); }
