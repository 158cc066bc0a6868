#version 450
#extension GL_GOOGLE_include_directive : require
#include "vulkan/native.glsl"
#include "common/real.h"
#include "common/stack.h"

void main() { run_block(args, block_number(), int(gl_LocalInvocationIndex)); }
