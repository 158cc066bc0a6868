// common/matrix.h on VK_KHR_cooperative_matrix.
#version 450
#extension GL_GOOGLE_include_directive : require
#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_KHR_shader_subgroup_basic : require
#extension GL_EXT_shader_16bit_storage : require
#define FROM_WORD uintBitsToFloat
#define TO_WORD floatBitsToUint
#include "vulkan/native.glsl"
#include "common/binary32.h"

#define narrow float16_t
#define fragment_a coopmat<float16_t, gl_ScopeSubgroup, MM, MK, gl_MatrixUseA>
#define fragment_b coopmat<float16_t, gl_ScopeSubgroup, MK, MN, gl_MatrixUseB>
#define fragment_sum coopmat<float, gl_ScopeSubgroup, MM, MN, gl_MatrixUseAccumulator>
const bool SCALED = HALVES != 1;

narrow narrowed(float x) { return float16_t(x); }
void sync_team() { subgroupBarrier(); }

#include "common/real.h"
#include "common/epilogue.h"
#include "common/panel.h"
#include "common/matrix.h"

fragment_a load_fragment_a(int at) {
    fragment_a a;
    if (is_along_k(SIDE_A))
        coopMatLoad(a, planes, at, PITCH_A, gl_CooperativeMatrixLayoutRowMajor);
    else
        coopMatLoad(a, planes, at, PITCH_A, gl_CooperativeMatrixLayoutColumnMajor);
    return a;
}

fragment_b load_fragment_b(int at) {
    fragment_b b;
    if (is_along_k(SIDE_B))
        coopMatLoad(b, planes, at, PITCH_B, gl_CooperativeMatrixLayoutColumnMajor);
    else
        coopMatLoad(b, planes, at, PITCH_B, gl_CooperativeMatrixLayoutRowMajor);
    return b;
}

fragment_sum zero_fragment() { return fragment_sum(0.0); }

fragment_sum multiply_fragments(fragment_a a, fragment_b b, fragment_sum sum) {
    return coopMatMulAdd(a, b, sum);
}

fragment_sum add_fragments(fragment_sum x, fragment_sum y, float weight_of_y) {
    return x + y * weight_of_y;
}

void stage_fragment(fragment_sum sum, int at) {
    coopMatStore(sum, staged, at, MM, gl_CooperativeMatrixLayoutColumnMajor);
}

// Vulkan does not say which local invocations form a subgroup, so a thread's number is made from
// its subgroup's number and its index in that subgroup.
void main() {
    run_block(args, block_number(), int(gl_SubgroupID) * TEAM + int(gl_SubgroupInvocationID));
}
