#include "jit/llvm/module/symbols.h"

#include "registry/cache/folder.h"
#include "registry/host/descriptors.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

static xd_gdb_name_fn *tell_gdb;

void xd_open_gdb_module(const char *path) {
    void *handle = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    void *function = handle ? dlsym(handle, "xd_gdb_name") : NULL;
    memcpy((void *)&tell_gdb, (const void *)&function, sizeof tell_gdb);
}

/* perf looks for the map in /tmp, whatever TMPDIR says, so another user may have put something
 * there. */
static void append_to_map(void *line) {
    char path[32];
    snprintf(path, sizeof path, "/tmp/perf-%d.map", (int)getpid());
    const int file = open(path, O_WRONLY | O_CREAT | O_APPEND | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC,
                          S_IRUSR | S_IWUSR);
    struct stat status;
    if (file < 0)
        return;
    if (fstat(file, &status) == 0 && S_ISREG(status.st_mode) && status.st_nlink == 1 &&
        xd_is_private(&status))
        dprintf(file, "%s", (const char *)line);
    close(file);
}

void xd_name_code(const char *name, uintptr_t address, size_t size) {
    char line[192];
    snprintf(line, sizeof line, "%" PRIxPTR " %zx %s\n", address, size, name);
    xd_with_own_descriptors(append_to_map, line, &(xd_reason_t){0});
    if (tell_gdb)
        tell_gdb(name, address, size);
}
