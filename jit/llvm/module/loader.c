#include "jit/llvm/module/loader.h"

#include "jit/llvm/module/object_file.h"
#include "jit/llvm/module/symbols.h"
#include "registry/base/headroom.h"
#include "registry/base/settings.h"
#include "registry/host/descriptors.h"
#include "registry/host/loaded.h"
#include "registry/worker.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <link.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* LLVM aborts when an allocation fails, so it runs only while this many bytes can still be
 * allocated. */
enum { OPEN_HEADROOM = 160 << 20, COMPILE_HEADROOM = 48 << 20, PAGE = 4096 };

static const xd_llvm_module_t *module;
static bool is_open, is_loading;
static xd_digest_t generator;
static char library_folder[PATH_MAX];

/* Runs when libxd is loaded, because its path may be relative to a working directory that later
 * changes. */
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

bool xd_may_generate_code(xd_reason_t *reason) {
    void *probe = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (probe == MAP_FAILED)
        return xd_decline(reason, "out of memory");
    const int error = mprotect(probe, PAGE, PROT_READ | PROT_EXEC) == 0 ? 0 : errno;
    munmap(probe, PAGE);
    return !error || xd_decline(reason, "executable memory is refused: %s", strerror(error));
}

static bool find_module(const char *file, char path[PATH_MAX], xd_reason_t *reason) {
    const char *chosen = xd_settings()->module_path;
    const char *const folders[] = {*chosen ? chosen : library_folder, *chosen ? "" : XD_LIBDIR};
    for (size_t i = 0; i < XD_COUNT(folders); i++)
        if (*folders[i] && snprintf(path, PATH_MAX, "%s/%s", folders[i], file) < PATH_MAX &&
            access(path, F_OK) == 0)
            return true;
    if (*chosen)
        return xd_decline(reason, "no LLVM module %s in XD_MODULE_PATH=%s", file, chosen);
    return xd_decline(reason, "no LLVM module %s in %s or %s", file, folders[0], folders[1]);
}

int64_t xd_llvm_module_size(void) {
    static _Atomic int64_t size = -1;
    if (size < 0) {
        const int callers_errno = errno;
        char path[PATH_MAX];
        struct stat status;
        const bool found =
            find_module(XD_LLVM_MODULE_FILE, path, &(xd_reason_t){0}) && stat(path, &status) == 0;
        size = found ? status.st_size : 0;
        errno = callers_errno;
    }
    return size;
}

static void identify_generator(const char *features) {
    generator = (xd_digest_t){{0}}; /* an earlier attempt to open may have failed */
    const char *image = module->image;
    const ElfW(Ehdr) *header = module->image;
    const ElfW(Phdr) *segments = (const void *)(image + header->e_phoff);
    for (int i = 0; i < header->e_phnum; i++)
        if (segments[i].p_type == PT_NOTE)
            xd_digest_add(&generator, image + segments[i].p_vaddr, segments[i].p_filesz);
    xd_digest_text(&generator, features);
    xd_digest_add(&generator, (uint64_t[]){xd_cpu_model()}, sizeof(uint64_t));
}

static bool load_module(const char *features, xd_reason_t *reason) {
    char path[PATH_MAX];
    if (xd_settings()->symbols && find_module(XD_GDB_MODULE_FILE, path, reason))
        xd_open_gdb_module(path);
    if (!find_module(XD_LLVM_MODULE_FILE, path, reason) || !xd_may_generate_code(reason) ||
        !has_headroom(OPEN_HEADROOM, reason))
        return false;
    void *handle = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!handle)
        return xd_decline(reason, "the LLVM module does not load: %s", dlerror());
    module = dlsym(handle, XD_LLVM_MODULE_SYMBOL);
    if (module && strcmp(module->version, XD_LLVM_MODULE_VERSION) == 0 &&
        module->plan_size == sizeof(xd_plan_t)) {
        identify_generator(features);
        return module->open(features, reason);
    }
    dlclose(handle);
    return xd_decline(reason, "%s is not the LLVM module of xd " XD_VERSION, path);
}

typedef struct {
    const char *features;
    xd_reason_t *reason;
} opening_t;

static void open_module(void *context) {
    const opening_t *opening = context;
    xd_begin_loading();
    is_loading = true;
    is_open = load_module(opening->features, opening->reason);
    is_loading = false;
}

bool xd_llvm_open(const char *features, xd_reason_t *reason) {
    if (is_loading)
        return xd_decline(reason, "this process was forked while its parent was loading LLVM");
    if (!is_open && xd_may_load_libraries(reason))
        xd_with_own_descriptors_if_possible(open_module, &(opening_t){features, reason});
    return is_open;
}

bool xd_llvm_emit(const xd_plans_t *plans, xd_llvm_form_t form, xd_bytes_t *code,
                  xd_reason_t *reason) {
    return has_headroom(COMPILE_HEADROOM, reason) && module->emit(plans, form, code, reason);
}

bool xd_llvm_emit_flat(xd_flat_plan_t plan, xd_llvm_form_t form, xd_bytes_t *code,
                       xd_reason_t *reason) {
    return has_headroom(COMPILE_HEADROOM, reason) && module->emit_flat(plan, form, code, reason);
}

/* Fills in the `sizes` of `count` functions, and returns whether they were loaded. */
static bool finish_loading(xd_bytes_t code, int count, xd_loaded_t *loaded) {
    for (int i = 0; loaded->object && xd_settings()->symbols && i < count; i++)
        loaded->sizes[i] = xd_find_function(code, i).size;
    return loaded->object != NULL;
}

bool xd_llvm_load(const xd_plans_t *plans, xd_bytes_t code, xd_loaded_t *loaded,
                  xd_reason_t *reason) {
    *loaded = (xd_loaded_t){.object = NULL};
    if (has_headroom(COMPILE_HEADROOM, reason))
        loaded->object = module->load(plans, code, loaded->functions, reason);
    return finish_loading(code, plans->count, loaded);
}

bool xd_llvm_load_flat(xd_flat_plan_t plan, xd_bytes_t code, xd_loaded_t *loaded,
                       xd_reason_t *reason) {
    *loaded = (xd_loaded_t){.object = NULL};
    if (has_headroom(COMPILE_HEADROOM, reason))
        loaded->object = module->load_flat(plan, code, loaded->functions, reason);
    return finish_loading(code, 1, loaded);
}

xd_digest_t xd_llvm_generator(void) {
    return generator;
}

void xd_llvm_discard(xd_llvm_object_t *object) {
    if (xd_has_headroom(COMPILE_HEADROOM)) /* better to lose a page than the process */
        module->discard(object);
}
