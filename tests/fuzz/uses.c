/* The input is what other processes have left of the cache's file of use counts. Its first byte
 * says whether it is repeated to a length at which the file is rewritten. Whatever it holds, the
 * counts that two more processes add must be found, and no other. */
#include "tests/fuzz/fuzz.h"

#include "registry/cache/folder.h"
#include "registry/cache/history.h"

#include <fcntl.h>
#include <pthread.h>
#include <unistd.h>

enum { LONG_FILE = 300 << 10, MISSED = 1 << 21 /* nanoseconds; enough to be written */ };

static char path[] = "/tmp/xd-fuzz-XXXXXX";
static xd_folder_t folder;

static void clean_up(void) {
    unlinkat(folder.directory, XD_USES_FILE, 0);
    unlinkat(folder.directory, "xd-ledger", 0);
    rmdir(path);
}

static void set_up(void) {
    const bool ready = mkdtemp(path) && !setenv("XD_CACHE_DIR", path, 1) &&
                       !setenv("XD_CACHE", "1", 1) && xd_folder_open(&folder, &(xd_reason_t){0});
    assert(ready);
    atexit(clean_up);
}

static void leave_behind(const uint8_t *data, size_t size) {
    char name[sizeof path + sizeof XD_USES_FILE];
    snprintf(name, sizeof name, "%s/%s", path, XD_USES_FILE);
    FILE *file = fopen(name, "w");
    assert(file);
    const size_t copies = size > 0 && data[0] == 'L' ? LONG_FILE / size + 1 : 1;
    for (size_t i = 0; i < copies; i++)
        fwrite(data, 1, size, file);
    const int closed = fclose(file);
    assert(closed == 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, set_up);
    const uint64_t id = 0x0123456789abcdef;
    leave_behind(data, size);
    for (int process = 0; process < 2; process++) {
        xd_history_load();
        assert(xd_history_find(id).missed == (float)(process * MISSED));
        xd_history_add(id, MISSED);
        xd_history_write();
    }
    xd_history_load();
    assert(xd_history_find(id).missed == 2 * MISSED && !xd_history_find(id).cached);
    assert(xd_history_find(id + 1).missed == 0);
    return 0;
}
