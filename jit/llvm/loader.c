#include "jit/llvm/loader.h"

#include "registry/headroom.h"
#include "registry/settings.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

/* LLVM aborts when an allocation fails, so it runs only while this much can still be had. */
enum { OPEN_HEADROOM = 160 << 20, COMPILE_HEADROOM = 48 << 20, PAGE = 4096 };

static const xd_llvm_module_t *module;
static char library_folder[PATH_MAX];

/* At load time, because the path may be relative to a working directory that later changes. */
__attribute__((constructor)) static void find_library_folder(void) {
    Dl_info info;
    if (!dladdr(library_folder, &info) || !realpath(info.dli_fname, library_folder))
        library_folder[0] = '\0';
    char *slash = strrchr(library_folder, '/');
    if (slash)
        *slash = '\0';
}

static bool has_headroom(size_t bytes, xd_reason_t *reason) {
    return xd_has_headroom(bytes) ||
           xd_decline(reason, "less than %zu MB of memory is left for LLVM", bytes >> 20);
}

static bool may_generate_code(xd_reason_t *reason) {
    void *probe = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (probe == MAP_FAILED)
        return xd_decline(reason, "out of memory");
    const int error = mprotect(probe, PAGE, PROT_READ | PROT_EXEC) == 0 ? 0 : errno;
    munmap(probe, PAGE);
    return !error || xd_decline(reason, "executable memory is refused: %s", strerror(error));
}

static bool find_module(char path[PATH_MAX], xd_reason_t *reason) {
    const char *chosen = xd_settings()->module_path;
    const char *const folders[] = {*chosen ? chosen : library_folder, *chosen ? "" : XD_LIBDIR};
    for (size_t i = 0; i < XD_COUNT(folders); i++)
        if (*folders[i] &&
            snprintf(path, PATH_MAX, "%s/" XD_LLVM_MODULE_FILE, folders[i]) < PATH_MAX &&
            access(path, F_OK) == 0)
            return true;
    if (*chosen)
        return xd_decline(reason, "no LLVM module " XD_LLVM_MODULE_FILE " in XD_MODULE_PATH=%s",
                          chosen);
    return xd_decline(reason, "no LLVM module " XD_LLVM_MODULE_FILE " in %s or %s", folders[0],
                      folders[1]);
}

bool xd_llvm_open(const char *features, xd_reason_t *reason) {
    static bool opened;
    char path[PATH_MAX];
    if (opened)
        return true;
    if (!find_module(path, reason) || !may_generate_code(reason) ||
        !has_headroom(OPEN_HEADROOM, reason))
        return false;
    void *handle = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!handle)
        return xd_decline(reason, "the LLVM module does not load: %s", dlerror());
    module = dlsym(handle, XD_LLVM_MODULE_SYMBOL);
    if (module && strcmp(module->version, XD_LLVM_MODULE_VERSION) == 0 &&
        module->plan_size == sizeof(xd_plan_t))
        return opened = module->open(features, reason);
    dlclose(handle);
    return xd_decline(reason, "%s is not the LLVM module of xd " XD_VERSION, path);
}

xd_llvm_object_t *xd_llvm_compile(const xd_plan_t plans[], int count, xd_llvm_fn *functions[],
                                  xd_reason_t *reason) {
    if (!may_generate_code(reason) || !has_headroom(COMPILE_HEADROOM, reason))
        return NULL;
    return module->compile(plans, count, functions, reason);
}

void xd_llvm_discard(xd_llvm_object_t *object) {
    if (xd_has_headroom(COMPILE_HEADROOM)) /* better to lose a page than the process */
        module->discard(object);
}
