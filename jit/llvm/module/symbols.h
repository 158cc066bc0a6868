/* Names for generated code in perf and gdb, if XD_JIT_SYMBOLS asks for them. The contract of
 * loader.h applies. A name that cannot be given is left out in silence. */
#ifndef XD_JIT_LLVM_MODULE_SYMBOLS_H
#define XD_JIT_LLVM_MODULE_SYMBOLS_H

#include "registry/cache/cache.h"

#define XD_GDB_MODULE_FILE "xd-gdb.so"

/* The function of that module. It tells gdb of the code at `address`, and takes back the names of
 * any earlier code there. It keeps no pointer. */
typedef void xd_gdb_name_fn(const char *name, uintptr_t address, size_t size);

/* Loads the module for gdb from `path`. */
void xd_open_gdb_module(const char *path);

/* Adds a line to perf's map of this process, and tells gdb. */
void xd_name_code(const char *name, uintptr_t address, size_t size);

#endif
