/* What the stand-in for LIBXS needs beyond the public API.
 *
 * THIS HEADER IS OUTSIDE THE COMPATIBILITY PROMISE. <xd/xd.h> does not include it. */
#ifndef XD_UNSTABLE_LIBXS_H
#define XD_UNSTABLE_LIBXS_H

#include <xd/base.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Makes xd read LIBXS's variables, such as LIBXS_GEMM_PRINT, wherever its own are unset. It has no
 * effect after xd's first use, when the settings are read. Any thread may call it. */
XD_API void xd_accept_libxs_settings(void);

#ifdef __cplusplus
}
#endif
#endif
