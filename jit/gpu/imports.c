#include "jit/gpu/imports.h"

#include "registry/base/arith.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

typedef struct {
    int wanted, seen;
    char path[PATH_MAX];
    uintptr_t base, protected_begin, protected_end; /* read-only once relocated */
} object_t;

static int note_object(struct dl_phdr_info *info, size_t size, void *context) {
    object_t *object = context;
    (void)size;
    if (object->seen++ != object->wanted)
        return 0;
    snprintf(object->path, sizeof object->path, "%s", info->dlpi_name);
    object->base = info->dlpi_addr;
    for (const Elf64_Phdr *h = info->dlpi_phdr; h < info->dlpi_phdr + info->dlpi_phnum; h++)
        if (h->p_type == PT_GNU_RELRO) {
            object->protected_begin = object->base + h->p_vaddr;
            object->protected_end = object->protected_begin + h->p_memsz;
        }
    return 1;
}

static uintptr_t dynamic_entry(const struct link_map *map, Elf64_Sxword tag) {
    const Elf64_Dyn *entry = map->l_ld;
    while (entry->d_tag != tag && entry->d_tag != DT_NULL)
        entry++;
    return entry->d_tag == tag ? entry->d_un.d_val : 0;
}

/* The loader has added the base already, unless the entries are read-only. */
static const void *dynamic_table(const struct link_map *map, Elf64_Sxword tag) {
    const uintptr_t at = dynamic_entry(map, tag);
    return xd_pointer(at < map->l_addr ? map->l_addr + at : at);
}

static bool fills_a_slot(const Elf64_Rela *relocation) {
    const Elf64_Xword type = ELF64_R_TYPE(relocation->r_info);
#if defined(__x86_64__)
    return type == R_X86_64_JUMP_SLOT || type == R_X86_64_GLOB_DAT;
#elif defined(__aarch64__)
    return type == R_AARCH64_JUMP_SLOT || type == R_AARCH64_GLOB_DAT;
#else
    return (void)type, false;
#endif
}

static void write_slot(const object_t *object, uintptr_t address, void (*to)(void)) {
    void (**slot)(void) = (void (**)(void))xd_pointer(address);
    const size_t size = (size_t)getpagesize();
    const uintptr_t page = address / size * size;
    /* The loader protects no page that reaches past the end. */
    const bool locked = address >= object->protected_begin && page + size <= object->protected_end;
    if (*slot == to || (locked && mprotect(xd_pointer(page), size, PROT_READ | PROT_WRITE) != 0))
        return;
    *slot = to;
    if (locked)
        mprotect(xd_pointer(page), size, PROT_READ);
}

static void redirect_in(const object_t *object, const struct link_map *map, const char *name,
                        void (*to)(void)) {
    static const struct {
        Elf64_Sxword table, size;
    } kinds[] = {{DT_JMPREL, DT_PLTRELSZ}, {DT_RELA, DT_RELASZ}};
    const Elf64_Sym *symbols = dynamic_table(map, DT_SYMTAB);
    const char *names = dynamic_table(map, DT_STRTAB);
    for (size_t kind = 0; kind < XD_COUNT(kinds); kind++) {
        const Elf64_Rela *r = dynamic_table(map, kinds[kind].table);
        for (size_t left = dynamic_entry(map, kinds[kind].size) / sizeof *r; left > 0; left--, r++)
            if (fills_a_slot(r) &&
                strcmp(names + symbols[ELF64_R_SYM(r->r_info)].st_name, name) == 0)
                write_slot(object, object->base + r->r_offset, to);
    }
}

void xd_redirect_import(const char *name, void (*to)(void)) {
    for (int number = 0;; number++) {
        object_t object = {.wanted = number};
        if (!dl_iterate_phdr(note_object, &object))
            return;
        /* Another thread may be loading or unloading it; the handle waits for that. */
        void *handle = dlopen(object.path, RTLD_LAZY | RTLD_NOLOAD);
        if (!handle)
            continue;
        struct link_map *map = NULL;
        if (dlinfo(handle, RTLD_DI_LINKMAP, (void *)&map) == 0 && map->l_addr == object.base)
            redirect_in(&object, map, name, to);
        dlclose(handle);
    }
}
