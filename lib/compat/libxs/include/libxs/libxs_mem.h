/* LIBXS's comparison, copy and transpose, in xd's stand-in. Any thread may call them. Matrices are
 * column-major and do not overlap, and `typesize` is the bytes of an element. With m or n below 1 a
 * call does nothing. */
#ifndef XD_LIBXS_MEM_H
#define XD_LIBXS_MEM_H

#include <xd/base.h>

#ifdef __cplusplus
extern "C" {
#endif

#define libxs_diff xd_libxs_diff
#define libxs_matcopy xd_libxs_matcopy
#define libxs_otrans xd_libxs_otrans

/* 1 if the first `size` bytes differ, and else 0. */
XD_API unsigned char xd_libxs_diff(const void *a, const void *b, unsigned char size);

/* Copies the m x n matrix `in` to `out`, or clears `out` if `in` is NULL. */
XD_API void xd_libxs_matcopy(void *out, const void *in, unsigned typesize, int m, int n, int ldi,
                             int ldo);

/* Writes the transpose of the m x n matrix `in` to the n x m matrix `out`. */
XD_API void xd_libxs_otrans(void *out, const void *in, unsigned typesize, int m, int n, int ldi,
                            int ldo);

#ifdef __cplusplus
}
#endif
#endif
