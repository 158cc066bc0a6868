#include "jit/gpu/library.h"

#include "jit/gpu/process.h"

#include <dlfcn.h>
#include <string.h>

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
