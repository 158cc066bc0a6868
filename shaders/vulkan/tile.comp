#version 450
#extension GL_GOOGLE_include_directive : require
#include "vulkan/native.glsl"

const bool SCALED = false;
const int LEAST_SCALE = 0;

#include "common/real.h"
#include "common/epilogue.h"
#include "common/panel.h"
#include "common/tile.h"

void main() { run_block(args, block_number(), int(gl_LocalInvocationIndex)); }
