/* Memory that lasts as long as a graph which the program is capturing. The graph holds a CUDA user
 * object for each block, whose destructor runs once the graph and all its executables are gone. A
 * destructor may not call CUDA, so it only marks the block as spare, for a later capture. */
#include "jit/cuda/context.h"

#include <pthread.h>
#include <stdlib.h>

enum { LEAST_BYTES = 4096 };

typedef struct block {
    xd_memory_t memory;
    atomic_bool spare;
    struct block *next;
} block_t;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static block_t *blocks;

static void CUDA_CB make_spare(void *block) {
    ((block_t *)block)->spare = true;
}

static block_t *take_spare(size_t bytes, bool pinned) {
    pthread_mutex_lock(&lock);
    block_t *block = blocks;
    while (block && !(block->spare && block->memory.bytes == bytes &&
                      pinned == (block->memory.host != NULL)))
        block = block->next;
    if (block)
        block->spare = false;
    pthread_mutex_unlock(&lock);
    return block;
}

static block_t *add_block(size_t bytes, bool pinned, xd_reason_t *reason) {
    block_t *block = calloc(1, sizeof *block);
    if (!block)
        xd_give_up(reason, XD_ERROR_MEMORY, "out of memory");
    if (!block || !xd_cuda_operations.allocate(bytes, pinned, &block->memory, reason)) {
        free(block);
        return NULL;
    }
    pthread_mutex_lock(&lock);
    block->next = blocks;
    blocks = block;
    pthread_mutex_unlock(&lock);
    return block;
}

/* On failure, the block becomes spare. */
static bool give_to_graph(block_t *block, CUgraph graph, xd_reason_t *reason) {
    CUuserObject object;
    if (!XD_CU(reason, cuUserObjectCreate, &object, block, make_spare, 1,
               CU_USER_OBJECT_NO_DESTRUCTOR_SYNC)) {
        make_spare(block);
        return false;
    }
    if (XD_CU(reason, cuGraphRetainUserObject, graph, object, 1, CU_GRAPH_USER_OBJECT_MOVE))
        return true;
    xd_cu.cuUserObjectRelease(object, 1);
    return false;
}

bool xd_cu_allocate_for_graph(xd_queue_t *queue, size_t bytes, bool pinned, xd_memory_t *memory,
                              xd_reason_t *reason) {
    CUstreamCaptureStatus status;
    CUgraph graph = NULL;
    if (!XD_CU(reason, cuStreamGetCaptureInfo_v2, queue->stream, &status, NULL, &graph, NULL, NULL))
        return false;
    if (status != CU_STREAM_CAPTURE_STATUS_ACTIVE)
        return xd_give_up(reason, XD_ERROR_DEVICE,
                          "an earlier error has invalidated the stream's capture");
    /* Sizes are powers of two, so that a spare block is likely to be wanted again. */
    size_t size = LEAST_BYTES;
    while (size < bytes)
        size *= 2;
    block_t *block = take_spare(size, pinned);
    if (!block && !(block = add_block(size, pinned, reason)))
        return false;
    *memory = block->memory;
    return give_to_graph(block, graph, reason);
}

void xd_cu_free_graph_memory(void) {
    xd_reason_t ignored;
    pthread_mutex_lock(&lock);
    for (block_t **link = &blocks, *block; (block = *link);) {
        if (!block->spare) {
            link = &block->next;
            continue;
        }
        *link = block->next;
        xd_cuda_operations.release(&block->memory, &ignored);
        free(block);
    }
    pthread_mutex_unlock(&lock);
}
