/* xd: matrix multiplication for programs that repeat their shapes. Matrices are column-major, but
 * for those of <xd/best.h>. */
#ifndef XD_XD_H
#define XD_XD_H

#include <xd/backend.h>
#include <xd/base.h>
#include <xd/batch.h>
#include <xd/best.h>
#include <xd/cache.h>
#include <xd/caps.h>
#include <xd/device.h>
#include <xd/epilogue.h>
#include <xd/explain.h>
#include <xd/gemm.h>
#include <xd/packed.h>
#include <xd/plan.h>
#include <xd/registry.h>
#include <xd/solve.h>
#include <xd/stack.h>
#include <xd/syrk.h>
#include <xd/threads.h>
#include <xd/vector.h>

#endif
