/* xd-gdb.so, which implements the chapter "JIT Compilation Interface" of gdb's manual. gdb finds
 * the interface by two exported names that are not xd's to take in libxd, so it is a module of its
 * own, loaded only on request. */
#include "jit/llvm/module/symbols.h"

#include <elf.h>
#include <stdio.h>
#include <stdlib.h>

#define EXPORTED __attribute__((visibility("default")))

enum { NO_SECTION, TEXT, SYMBOLS, STRINGS, SECTIONS };

/* The least object file that names one function. Its code stays where it is. */
typedef struct {
    Elf64_Ehdr header;
    Elf64_Shdr sections[SECTIONS];
    Elf64_Sym symbols[2];
    struct {
        char empty, text[6], symbols[8], strings[8], function[129];
    } names;
} object_t;

/* All but `object` is gdb's struct jit_code_entry. */
typedef struct entry {
    struct entry *next, *previous;
    const object_t *file;
    uint64_t file_size;
    object_t object;
} entry_t;

enum { REGISTER = 1, UNREGISTER = 2 };

typedef struct {
    uint32_t version, action;
    entry_t *relevant, *first;
} descriptor_t;

extern EXPORTED descriptor_t xd_descriptor __asm__("__jit_debug_descriptor");
descriptor_t xd_descriptor = {.version = 1};

/* gdb has a breakpoint here. */
EXPORTED void xd_notify_gdb(void) __asm__("__jit_debug_register_code");
__attribute__((noinline)) void xd_notify_gdb(void) {
    __asm__ volatile("" ::: "memory");
}

static void notify(uint32_t action, entry_t *entry) {
    xd_descriptor.action = action;
    xd_descriptor.relevant = entry;
    xd_notify_gdb();
}

static void remove_overlapping(uintptr_t address, size_t size) {
    for (entry_t *entry = xd_descriptor.first, *next; entry; entry = next) {
        const Elf64_Shdr *text = &entry->object.sections[TEXT];
        next = entry->next;
        if (text->sh_addr >= address + size || address >= text->sh_addr + text->sh_size)
            continue;
        *(entry->previous ? &entry->previous->next : &xd_descriptor.first) = next;
        if (next)
            next->previous = entry->previous;
        notify(UNREGISTER, entry);
        free(entry);
    }
}

#define NAME(member) (offsetof(object_t, names.member) - offsetof(object_t, names))

static object_t object_for(uintptr_t address, size_t size) {
#if defined(__aarch64__)
    const Elf64_Half machine = EM_AARCH64;
#else
    const Elf64_Half machine = EM_X86_64;
#endif
    return (object_t){
        {{ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
         ET_REL,
         machine,
         EV_CURRENT,
         .e_shoff = offsetof(object_t, sections),
         .e_ehsize = sizeof(Elf64_Ehdr),
         .e_shentsize = sizeof(Elf64_Shdr),
         .e_shnum = SECTIONS,
         .e_shstrndx = STRINGS},
        {[TEXT] = {NAME(text), SHT_NOBITS, SHF_ALLOC | SHF_EXECINSTR, address, .sh_size = size},
         [SYMBOLS] = {NAME(symbols), SHT_SYMTAB, .sh_offset = offsetof(object_t, symbols),
                      .sh_size = 2 * sizeof(Elf64_Sym), .sh_link = STRINGS, .sh_info = 1,
                      .sh_entsize = sizeof(Elf64_Sym)},
         [STRINGS] = {NAME(strings), SHT_STRTAB, .sh_offset = offsetof(object_t, names),
                      .sh_size = sizeof(object_t) - offsetof(object_t, names)}},
        {[1] = {NAME(function), ELF64_ST_INFO(STB_GLOBAL, STT_FUNC), .st_shndx = TEXT,
                .st_size = size}},
        {0, ".text", ".symtab", ".strtab", ""}};
}

EXPORTED xd_gdb_name_fn xd_gdb_name;
void xd_gdb_name(const char *name, uintptr_t address, size_t size) {
    remove_overlapping(address, size);
    entry_t *entry = malloc(sizeof *entry);
    if (!entry)
        return;
    *entry = (entry_t){xd_descriptor.first, NULL, &entry->object, sizeof entry->object,
                       object_for(address, size)};
    snprintf(entry->object.names.function, sizeof entry->object.names.function, "%s", name);
    if (entry->next)
        entry->next->previous = entry;
    xd_descriptor.first = entry;
    notify(REGISTER, entry);
}
