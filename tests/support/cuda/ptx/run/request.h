/* One access to memory by the lanes of a warp, and the spaces that check and count it. */
#ifndef XD_TESTS_SUPPORT_CUDA_PTX_RUN_REQUEST_H
#define XD_TESTS_SUPPORT_CUDA_PTX_RUN_REQUEST_H

#include "tests/support/cuda/ptx/run/machine.h"

/* UPDATE is atomic, and FILL is the store of a cp.async. */
typedef enum { READ, WRITE, UPDATE, FILL } use_t;

typedef struct {
    mask_t lanes;
    use_t use;
    bool collective; /* wmma does not say which lane touches what, so each counts for all */
    uint32_t size;   /* a power of two, to which the addresses must be aligned */
    lanes_t address;
    unsigned char *data[LANES]; /* the answer: where the host keeps those bytes */
} request_t;

_Noreturn void trap_access(const warp_t *warp, const request_t *request, unsigned lane,
                           CUresult code, const char *problem, const char *space);

/* A lane touches `lengths` of its bytes, or all if that is NULL. */
void serve_global(const warp_t *warp, request_t *request, const uint64_t *lengths);

void serve_shared(const warp_t *warp, request_t *request);

/* Serves a request in whichever space the instruction names. */
void serve(warp_t *warp, request_t *request);

/* Call once before each launch. */
void prepare_shared(const kernel_t *kernel);

/* The bytes of a cp.async have arrived, as far as this lane can tell. */
void complete_fill(const warp_t *warp, unsigned lane, uint32_t address, uint32_t size);

/* Orders what these lanes have done before what any of them does next. */
void synchronise_lanes(warp_t *warp, mask_t lanes);

/* The shape of a request to shared memory, wherever it lies. A kernel repeats a few of them. */
typedef struct {
    mask_t lanes;
    uint32_t size, steps[LANES]; /* from an origin to each lane's address */
    struct {
        uint32_t step;
        mask_t lanes;
    } spots[LANES]; /* the distinct ones */
    int spot_count, wavefronts, conflicts;
} pattern_t;

/* Valid until the next call. */
const pattern_t *find_pattern(const request_t *request, uint32_t *origin);

void count_wavefronts(const request_t *request, const pattern_t *pattern);
void count_sectors(const request_t *request, int64_t bytes);

#endif
