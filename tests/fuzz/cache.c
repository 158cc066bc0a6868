/* The input damages a cache that holds one kernel: its first 16 bytes replace the ledger, the next
 * says how much of the kernel's file is kept, and the rest is added to that file's bytes. A fetch
 * still gives the kernel, and the next one loads it. */
#include "tests/fuzz/fuzz.h"

#include "registry/cache/cache.h"
#include "registry/cache/folder.h"

#include <fcntl.h>
#include <glob.h>
#include <pthread.h>
#include <unistd.h>

enum { LEDGER_BYTES = 16, MOST_BYTES = 256 };

static const char kernel[] = "the code of a kernel";
static char path[] = "/tmp/xd-fuzz-XXXXXX";
static xd_folder_t folder;

static bool compile(const void *context, xd_bytes_t *code, xd_reason_t *reason) {
    (void)context, (void)reason;
    *code = (xd_bytes_t){strdup(kernel), sizeof kernel};
    return code->data != NULL;
}

static void expect_kernel(void) {
    xd_bytes_t code;
    xd_reason_t reason;
    const bool fetched =
        xd_cache_fetch("llvm", (xd_digest_t){{1, 2}}, compile, NULL, &code, &reason);
    assert(fetched && code.size == sizeof kernel && memcmp(code.data, kernel, sizeof kernel) == 0);
    free(code.data);
}

static void clean_up(void) {
    xd_reason_t reason;
    if (xd_folder_clear(&folder, &reason) && unlinkat(folder.directory, "xd-ledger", 0) == 0)
        rmdir(path);
}

static void set_up(void) {
    xd_reason_t reason;
    const bool ready = mkdtemp(path) && !setenv("XD_CACHE_DIR", path, 1) &&
                       !setenv("XD_CACHE", "1", 1) && xd_folder_open(&folder, &reason) &&
                       xd_folder_open_for_writing(&folder, &reason);
    assert(ready);
    atexit(clean_up);
}

static void replace(int file, const uint8_t *bytes, size_t size) {
    const bool whole = ftruncate(file, 0) == 0 && pwrite(file, bytes, size, 0) == (ssize_t)size;
    assert(whole);
}

static void damage_kernel(const uint8_t *noise, size_t size) {
    glob_t found;
    char pattern[sizeof path + 8];
    snprintf(pattern, sizeof pattern, "%s/*.llvm", path);
    const int file = glob(pattern, 0, NULL, &found) == 0 ? open(*found.gl_pathv, O_RDWR) : -1;
    globfree(&found);
    uint8_t bytes[MOST_BYTES] = {0};
    const bool loaded = file >= 0 && read(file, bytes, sizeof bytes) > 0;
    assert(loaded);
    for (size_t i = 1; i < size && i <= MOST_BYTES; i++)
        bytes[i - 1] += noise[i];
    replace(file, bytes, noise[0]);
    close(file);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, set_up);
    expect_kernel();
    replace(folder.ledger, data, size < LEDGER_BYTES ? size : LEDGER_BYTES);
    if (size > LEDGER_BYTES)
        damage_kernel(data + LEDGER_BYTES, size - LEDGER_BYTES);
    expect_kernel();
    const int64_t loaded = xd_cache_counts().loaded;
    expect_kernel();
    assert(xd_cache_counts().loaded == loaded + 1 && xd_folder_usage(&folder).files == 1);
    return 0;
}
