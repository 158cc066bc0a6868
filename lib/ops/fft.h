/* Plans of FFTs, and the CPU as the floor of their chain. */
#ifndef XD_LIB_OPS_FFT_H
#define XD_LIB_OPS_FFT_H

#include "registry/fft.h"
#include "registry/tier.h"

/* For n of 1 or more. NULL without memory. */
xd_fft_plan_t *xd_fft_plan_create(int n);

/* The calling thread's own plan, valid until it asks for another. NULL without memory. */
xd_fft_plan_t *xd_fft_plan_cached(int n);

xd_call_fn xd_fft_call;

#endif
