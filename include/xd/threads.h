/* The number of threads that a large call uses. Any thread may call these functions at any time. */
#ifndef XD_THREADS_H
#define XD_THREADS_H

#include <xd/base.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Sets the number for the whole process, from 1 to 1024, in place of XD_NUM_THREADS and of every
 * limit that xd finds by itself. 0 brings those back. Calls that are running are not affected.
 * A call from an OpenMP parallel region still uses one thread, as does a build of xd with
 * -Dopenmp=disabled. Any other `count` is XD_ERROR_ARGUMENT, and changes nothing. */
XD_API xd_status_t xd_set_num_threads(int count);

/* The most threads, its own included, that a call from this thread would use now. The drop-in BLAS
 * may use fewer, since it also obeys the variables of other BLAS libraries. */
XD_API int xd_get_num_threads(void);

/* Where that number comes from, such as "XD_NUM_THREADS" or "the affinity mask". The text is for a
 * person to read, and is never freed. */
XD_API const char *xd_num_threads_source(void);

#ifdef __cplusplus
}
#endif
#endif
