#include "jit/llvm/module/code_pool.h"

#include "registry/base/arith.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* A chunk is a whole number of pages of any size up to 64 KB. */
enum { CHUNK_BYTES = 64 << 10, CHUNK_LINES = CHUNK_BYTES / XD_CACHE_LINE };

typedef struct chunk {
    struct chunk *next;
    char *memory;
    int free_lines;
    char used[CHUNK_LINES]; /* 1 for each cache line that holds code, and else 0 */
} chunk_t;

static chunk_t *chunks;

static int lines_of(size_t size) {
    return (int)xd_ceil_div((int64_t)size, XD_CACHE_LINE);
}

/* Returns new executable pages, with `size` bytes of `code` at `offset`. The rest is a copy of
 * `old`, or zero if that is NULL. Returns NULL if the system refuses. */
static char *make_pages(size_t length, const char *old, size_t offset, const char *code,
                        size_t size) {
    char *pages = mmap(NULL, length, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED)
        return NULL;
    if (old)
        memcpy(pages, old, length);
    memcpy(pages + offset, code, size);
    __builtin___clear_cache(pages, pages + length);
    if (mprotect(pages, length, PROT_READ | PROT_EXEC) == 0)
        return pages;
    munmap(pages, length);
    return NULL;
}

/* Writes code beside other code that may be running, by moving changed copies of its pages over
 * them. Linux does that under the lock that page faults take, so a thread finds either the old page
 * or the new one. */
static bool write_code(char *to, const char *code, size_t size) {
    const int64_t page = sysconf(_SC_PAGESIZE);
    const size_t offset = (uintptr_t)to % (size_t)page;
    const size_t length = (size_t)xd_round_up((int64_t)(offset + size), page);
    char *copy = make_pages(length, to - offset, offset, code, size);
    if (!copy)
        return false;
    if (mremap(copy, length, length, MREMAP_MAYMOVE | MREMAP_FIXED, to - offset) == MAP_FAILED) {
        munmap(copy, length);
        return false;
    }
    __builtin___clear_cache(to, to + size);
    return true;
}

static void mark_lines(chunk_t *chunk, const char *address, size_t size, bool used) {
    memset(chunk->used + (address - chunk->memory) / XD_CACHE_LINE, used, (size_t)lines_of(size));
    chunk->free_lines += used ? -lines_of(size) : lines_of(size);
}

/* The first gap in the chunk that has room for `size` bytes, or NULL. */
static char *find_gap(const chunk_t *chunk, size_t size) {
    static const char unused[XD_LARGEST_POOLED / XD_CACHE_LINE];
    const char *gap = chunk->free_lines < lines_of(size)
                          ? NULL
                          : memmem(chunk->used, CHUNK_LINES, unused, (size_t)lines_of(size));
    return gap ? chunk->memory + (gap - chunk->used) * XD_CACHE_LINE : NULL;
}

static const char *add_chunk(const char *code, size_t size) {
    chunk_t *chunk = malloc(sizeof *chunk);
    char *memory = chunk ? make_pages(CHUNK_BYTES, NULL, 0, code, size) : NULL;
    if (!memory) {
        free(chunk);
        return NULL;
    }
    *chunk = (chunk_t){chunks, memory, .free_lines = CHUNK_LINES};
    chunks = chunk;
    mark_lines(chunk, memory, size, true);
    return memory;
}

const char *xd_pool_add_code(const char *code, size_t size) {
    if (size == 0 || size > XD_LARGEST_POOLED)
        return NULL;
    for (chunk_t *chunk = chunks; chunk; chunk = chunk->next) {
        char *gap = find_gap(chunk, size);
        if (!gap)
            continue;
        if (!write_code(gap, code, size))
            return NULL;
        mark_lines(chunk, gap, size, true);
        return gap;
    }
    return add_chunk(code, size);
}

void xd_pool_remove_code(const char *address, size_t size) {
    chunk_t **link = &chunks;
    while ((uintptr_t)address - (uintptr_t)(*link)->memory >= CHUNK_BYTES)
        link = &(*link)->next;
    chunk_t *chunk = *link;
    mark_lines(chunk, address, size, false);
    if (chunk->free_lines < CHUNK_LINES)
        return;
    *link = chunk->next;
    munmap(chunk->memory, CHUNK_BYTES);
    free(chunk);
}
