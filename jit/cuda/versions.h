/* Versions of the driver's functions that every driver from CUDA 12 on exports, but that a later
 * toolkit's cuda.h no longer declares. */
#ifndef XD_JIT_CUDA_VERSIONS_H
#define XD_JIT_CUDA_VERSIONS_H

#include <cuda.h>

#if CUDA_VERSION >= 13000
CUresult CUDAAPI cuStreamGetCaptureInfo_v2(CUstream stream, CUstreamCaptureStatus *status,
                                           cuuint64_t *id, CUgraph *graph,
                                           const CUgraphNode **nodes, size_t *node_count);
#endif

#endif
