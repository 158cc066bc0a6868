/* The modes in which a thread flushes subnormal numbers to zero. */
#ifndef XD_TESTS_SUPPORT_MODES_H
#define XD_TESTS_SUPPORT_MODES_H

#include <stdint.h>

enum { FLUSH_RESULTS = 1, FLUSH_INPUTS = 2, FLUSH_MODES = 4 };

/* AArch64 has one switch for flushing both inputs and results. */
static inline void set_flushing(int mode) {
#if defined(__x86_64__)
    enum { FTZ = 0x8000, DAZ = 0x40 };
    __builtin_ia32_ldmxcsr((__builtin_ia32_stmxcsr() & ~(unsigned)(FTZ | DAZ)) |
                           (mode & FLUSH_RESULTS ? FTZ : 0) | (mode & FLUSH_INPUTS ? DAZ : 0));
#elif defined(__aarch64__)
    enum { FZ = 1 << 24 };
    uint64_t control;
    __asm__ volatile("mrs %0, fpcr" : "=r"(control));
    __asm__ volatile("msr fpcr, %0" : : "r"(mode ? control | FZ : control & ~(uint64_t)FZ));
#else
    (void)mode;
#endif
}

#endif
