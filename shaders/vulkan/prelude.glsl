// The types, macros and functions that shaders/common needs, for GLSL. The includer defines
// `stored`, the type of an element in memory.
#extension GL_EXT_control_flow_attributes : require

#define SHARED shared
#define INOUT inout
#define UNROLL [[unroll]]
#define ROLLED [[dont_unroll]]
#ifndef PRECISE
#define PRECISE precise
#endif

#define CONSTANT(id, name) layout(constant_id = id) const int name = 1;
#include "common/constants.h"

layout(local_size_x_id = 100) in;

// A `place` is the index of an element in its binding. No binding is too large for 32-bit indices,
// so only scalars use the high word of a WIDE member.
#define place int
#define c_place int
#define table_place int
#define exponent_place int
#define bias_place int
#define offset int
#define WIDE(type, name) type name, name##_high
#define FROM_WIDE(bits) from_bits(uint(bits), uint(bits##_high))
#define MODE(name, value) const int name = value;
#define EPILOGUE_IN_BUFFER
#define EPILOGUE(p) epilogue
#include "common/arguments.h"

layout(push_constant) uniform Pushed { ARGS args; };
layout(binding = 0) readonly buffer A { stored a_data[]; };
layout(binding = 1) readonly buffer B { stored b_data[]; };
layout(binding = 2) buffer C { stored c_data[]; };
layout(binding = 3) readonly buffer Table { ivec2 table_data[]; };
layout(binding = 4) buffer Exponents { int exponent_data[]; };
layout(binding = 5) readonly buffer Bias { stored bias_data[]; };
layout(binding = 6) readonly buffer Epilogue { EpilogueArgs epilogue; };

#ifdef FROM_WORD
#include "vulkan/halves.glsl"
#else
stored load_a(place at) { return a_data[at]; }
stored load_b(place at) { return b_data[at]; }
stored load_c(place at) { return c_data[at]; }
void store_c(place at, stored x) { c_data[at] = x; }
#endif
stored load_bias(bias_place at) { return bias_data[at]; }
void prefetch_c(place at) {} // GLSL has no such hint
offset load_table(table_place at) { return table_data[at].x; }
// The int that lies `index` ints after a word of the table.
int load_int(table_place at, offset index) { return table_data[at + (index >> 1)][index & 1]; }
// A shader cannot follow xd's made-up addresses, so it is given no list of pointers.
offset load_pointer(table_place at, offset index) { return 0; }
int load_exponent(exponent_place at) { return exponent_data[at]; }
void store_exponent(exponent_place at, int x) { exponent_data[at] = x; }
void raise_flag(exponent_place at) { atomicOr(exponent_data[at], 1); }

void sync_block() { barrier(); }
int opaque(int x) { return x; }

// The block's number. A grid has a second axis only because the first may be limited to 65,535.
int block_number() { return int(gl_WorkGroupID.y * gl_NumWorkGroups.x + gl_WorkGroupID.x); }

#include "common/job.h"
