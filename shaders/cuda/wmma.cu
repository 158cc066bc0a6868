// common/matrix.h on WMMA instructions of 16 x 16 x 16.
#include "cuda/prelude.cuh"

#include "common/binary32.h"
#include "common/real.h"

typedef unsigned short narrow;
typedef struct {
    uint x[8];
} fragment_a, fragment_b;
struct fragment_sum {
    float x[8];
};

const bool SCALED = HALVES == 0;

narrow narrowed(float x) {
    narrow result = to_bits(x) >> 16;
    if (HALVES != 2)
        asm("cvt.rn.f16.f32 %0, %1;" : "=h"(result) : "f"(x));
    return result;
}

void sync_team() {
    __syncwarp();
}

#include "common/epilogue.h"
#include "common/panel.h"

#include "common/matrix.h"

// An instruction's text must be a literal, so the preprocessor chooses it. VALUE_6 is A_ALONG_K,
// and VALUE_7 is B_ALONG_K.
#if VALUE_6
#define LAYOUT_A ".row"
#else
#define LAYOUT_A ".col"
#endif
#if VALUE_7
#define LAYOUT_B ".col"
#else
#define LAYOUT_B ".row"
#endif

#define EIGHT(constraint, f)                                                                       \
    constraint(f.x[0]), constraint(f.x[1]), constraint(f.x[2]), constraint(f.x[3]),                \
        constraint(f.x[4]), constraint(f.x[5]), constraint(f.x[6]), constraint(f.x[7])
#define FIRST_EIGHT "{%0, %1, %2, %3, %4, %5, %6, %7}"

// A fragment of bf16 has only four registers. VALUE_29 is HALVES.
#if VALUE_29 == 2
#define OPERAND_TYPE ".bf16 {%0, %1, %2, %3}"
#define PRODUCT ".f32.bf16.bf16.f32 " FIRST_EIGHT ", {%8, %9, %10, %11}, {%16, %17, %18, %19}, "
#else
#define OPERAND_TYPE ".f16 " FIRST_EIGHT
#define PRODUCT                                                                                    \
    ".f32.f32 " FIRST_EIGHT                                                                        \
    ", {%8, %9, %10, %11, %12, %13, %14, %15}, {%16, %17, %18, %19, %20, %21, %22, %23}, "
#endif

fragment_a load_fragment_a(int at) {
    fragment_a a;
    asm volatile("wmma.load.a.sync.aligned" LAYOUT_A ".m16n16k16.shared" OPERAND_TYPE ", [%8], %9;"
                 : EIGHT("=r", a)
                 : "r"(shared_address(planes + at)), "r"(PITCH_A)
                 : "memory");
    return a;
}

fragment_b load_fragment_b(int at) {
    fragment_b b;
    asm volatile("wmma.load.b.sync.aligned" LAYOUT_B ".m16n16k16.shared" OPERAND_TYPE ", [%8], %9;"
                 : EIGHT("=r", b)
                 : "r"(shared_address(planes + at)), "r"(PITCH_B)
                 : "memory");
    return b;
}

fragment_sum zero_fragment() {
    return fragment_sum{};
}

fragment_sum multiply_fragments(fragment_a a, fragment_b b, fragment_sum sum) {
    asm volatile("wmma.mma.sync.aligned" LAYOUT_A LAYOUT_B ".m16n16k16" PRODUCT FIRST_EIGHT ";"
                 : EIGHT("+f", sum)
                 : EIGHT("r", a), EIGHT("r", b));
    return sum;
}

fragment_sum add_fragments(fragment_sum x, fragment_sum y, float weight_of_y) {
    UNROLL for (int i = 0; i < 8; i++)
        x.x[i] = fma(y.x[i], weight_of_y, x.x[i]);
    return x;
}

void stage_fragment(fragment_sum sum, int at) {
    asm volatile("wmma.store.d.sync.aligned.col.m16n16k16.shared.f32 [%8], " FIRST_EIGHT ", %9;"
                 :
                 : EIGHT("f", sum), "r"(shared_address(staged + at)), "r"(MM)
                 : "memory");
}
