/* xd's stand-in for LIBXS: its GEMM, and the helpers that CP2K and DBCSR use. Every libxs_ function
 * is a macro for one of xd's, so a real LIBXS may be in the same process. */
#ifndef XD_LIBXS_H
#define XD_LIBXS_H

#include "libxs_cpuid.h"
#include "libxs_gemm.h"
#include "libxs_mem.h"
#include "libxs_timer.h"

#endif
