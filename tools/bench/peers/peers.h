/* The libraries that xd races. They are opened at run time, so any of them may be absent. */
#ifndef XD_TOOLS_BENCH_PEERS_PEERS_H
#define XD_TOOLS_BENCH_PEERS_PEERS_H

#include "../harness/race.h"

typedef enum { LIBXSMM, LIBXS, FFTW, MKL, OPENBLAS, BLIS, PEERS } peer_t;

/* Opens those in `folder`, or on the library path if that is NULL. Returns why each is absent. */
void open_peers(const char *folder, bool name_absent);

const char *peer_name(peer_t peer);

/* NULL if the peer, or this function of it, is absent. */
any_fn *peer_function(peer_t peer, const char *name);

any_fn *function_in(void *library, const char *name);

/* For xd and every peer. */
void set_threads(int count);

/* Adds the contestant to the lineup unless its `function` is NULL. */
void add_peer(lineup_t *lineup, contestant_t contestant);

/* Adds one BLAS's GEMM for the work's type, if that peer is present. */
void add_gemm(lineup_t *lineup, peer_t peer, const work_t *work);

/* Each enters all of its peers' interfaces that can do this work. */
void add_blas(lineup_t *lineup, const work_t *work);
void add_mkl_jit(lineup_t *lineup, const work_t *work);
void add_libxsmm(lineup_t *lineup, const work_t *work);
void add_libxs(lineup_t *lineup, const work_t *work);
void add_cublas(lineup_t *lineup, const work_t *work);

/* `gemm` is a BLAS's GEMM for the work's type, by the Fortran interface. */
contestant_t blas_contestant(const char *name, any_fn *gemm);
const char *gemm_name(xd_data_t type);

/* These dispatch each of the work's items' shapes in turn, and compute nothing. */
void add_dispatchers(lineup_t *lineup, const work_t *work);

#endif
