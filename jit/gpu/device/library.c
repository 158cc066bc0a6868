#include "jit/gpu/device/library.h"

#include "jit/gpu/device/process.h"
#include "registry/host/descriptors.h"
#include "registry/worker.h"

#include <dlfcn.h>
#include <string.h>

typedef struct {
    const char *file, *absent;
    xd_reason_t *reason;
    bool found;
} search_t;

/* With RTLD_NOLOAD, dlopen looks for the file as usual, and sets an error only if there is none. */
static void look_for_file(void *context) {
    search_t *search = context;
    xd_begin_loading();
    dlerror();
    const char *error = dlopen(search->file, RTLD_LAZY | RTLD_NOLOAD) ? NULL : dlerror();
    search->found = !error || xd_decline(search->reason, "%s: %s", search->absent, error);
}

void *xd_open_driver(const char *file, const char *absent, xd_reason_t *reason) {
    search_t search = {file, absent, reason, false};
    xd_with_own_descriptors_if_possible(look_for_file, &search);
    void *library = search.found ? dlopen(file, RTLD_NOW | RTLD_LOCAL) : NULL;
    if (search.found && !library)
        xd_decline(reason, "%s: %s", absent, dlerror());
    return library;
}

bool xd_find_symbols(void *library, const xd_symbol_t symbols[], size_t count,
                     xd_reason_t *reason) {
    xd_note_driver_loaded();
    for (size_t i = 0; i < count; i++) {
        void *address = dlsym(library, symbols[i].name);
        if (!address)
            return xd_decline(reason, "a library is too old to have %s", symbols[i].name);
        memcpy(symbols[i].to, (const void *)&address, sizeof address);
    }
    return true;
}
