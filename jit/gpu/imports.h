/* Redirects what the program and its libraries call in another library. */
#ifndef XD_JIT_GPU_IMPORTS_H
#define XD_JIT_GPU_IMPORTS_H

/* In all that are loaded now, but for one whose table of imports cannot be made writable. */
void xd_redirect_import(const char *name, void (*to)(void));

#endif
