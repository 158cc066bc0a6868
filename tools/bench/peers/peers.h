/* The peers: the libraries that xd is timed against. They are opened at run time, so any of them
 * may be absent, and they stay open. For the main thread only; a failure ends the program. */
#ifndef XD_TOOLS_BENCH_PEERS_PEERS_H
#define XD_TOOLS_BENCH_PEERS_PEERS_H

#include "../harness/race.h"

typedef enum { LIBXSMM, LIBXS, FFTW, MKL, OPENBLAS, BLIS, PEERS } peer_t;

/* Opens the peers in `folder`, or on the library path if that is NULL. With `name_absent`, prints
 * why each missing one could not be opened. */
void open_peers(const char *folder, bool name_absent);

const char *peer_name(peer_t peer);

/* NULL if the peer, or this function of it, is absent. */
any_fn *peer_function(peer_t peer, const char *name);

/* Looks a function up in a handle from dlopen. Returns NULL if it is absent. */
any_fn *function_in(void *library, const char *name);

/* Sets the number of threads of xd, OpenMP and every peer that is open. */
void set_threads(int count);

/* Adds the contestant to the lineup unless its `function` is NULL. */
void add_peer(lineup_t *lineup, contestant_t contestant);

/* Adds one BLAS's GEMM for the work's type, if that peer is present. */
void add_gemm(lineup_t *lineup, peer_t peer, const work_t *work);

/* Each of these adds one contestant for every interface of its library that is present and can do
 * the work. add_blas covers MKL, OpenBLAS and BLIS. */
void add_blas(lineup_t *lineup, const work_t *work);
void add_mkl_jit(lineup_t *lineup, const work_t *work);
void add_libxsmm(lineup_t *lineup, const work_t *work);
void add_libxs(lineup_t *lineup, const work_t *work);
void add_cublas(lineup_t *lineup, const work_t *work);

/* A function of cuBLAS, and in `*handle` the one handle of the benchmark, which works in the
 * default stream of xd's CUDA device. If either is absent, it prints that and returns NULL. */
any_fn *cublas_function(const char *name, void **handle);

/* A contestant that calls `gemm`, a BLAS's Fortran GEMM for the work's type, on each product. */
contestant_t blas_contestant(const char *name, any_fn *gemm);

/* The Fortran symbol of GEMM, such as "dgemm_", for f64, f32, c64 or c32. */
const char *gemm_name(xd_data_t type);

/* Adds contestants for LIBXSMM and LIBXS that only look up the kernel of each item's shape. */
void add_dispatchers(lineup_t *lineup, const work_t *work);

#endif
