#version 450
#extension GL_GOOGLE_include_directive : require
#define ARGS FftArgs
#include "vulkan/native.glsl"
#include "common/fft.h"

void main() { run_block(args, block_number(), int(gl_LocalInvocationIndex)); }
