#include "registry/base/loaded.h"

#include "registry/base/arith.h"

#include <dlfcn.h>
#include <string.h>
#include <sys/auxv.h>

static const ElfW(Phdr) * find_segment(const ElfW(Phdr) * segments, size_t count, ElfW(Word) type) {
    for (size_t i = 0; i < count; i++)
        if (segments[i].p_type == type)
            return &segments[i];
    return NULL;
}

bool xd_may_load_libraries(xd_reason_t *reason) {
    return find_segment(xd_pointer(getauxval(AT_PHDR)), getauxval(AT_PHNUM), PT_INTERP) ||
           xd_decline(reason, "the program is linked statically, and so can load no library");
}

static int note_load_count(struct dl_phdr_info *object, size_t size, void *count) {
    (void)size;
    *(uint64_t *)count = object->dlpi_adds;
    return 1;
}

uint64_t xd_load_count(void) {
    uint64_t count = 0;
    dl_iterate_phdr(note_load_count, &count);
    return count;
}

/* glibc tells from 2.35 on. The reference is weak, so that xd still loads on an older one. */
static bool is_relocated(const struct dl_phdr_info *object) {
#if __GLIBC_PREREQ(2, 35)
#pragma weak _dl_find_object
    struct dl_find_object found;
    const ElfW(Phdr) *first = find_segment(object->dlpi_phdr, object->dlpi_phnum, PT_LOAD);
    return !_dl_find_object ||
           _dl_find_object(xd_pointer(object->dlpi_addr + first->p_vaddr), &found) == 0;
#else
    return (void)object, true;
#endif
}

/* The table that the dynamic section lists under `tag`, or NULL. The loader has added the object's
 * base to the entry already, unless the section is read-only. */
static const void *dynamic_table(const struct dl_phdr_info *object, ElfW(Sxword) tag) {
    const ElfW(Phdr) *dynamic = find_segment(object->dlpi_phdr, object->dlpi_phnum, PT_DYNAMIC);
    const uintptr_t base = object->dlpi_addr;
    if (!dynamic)
        return NULL;
    for (const ElfW(Dyn) *entry = xd_pointer(base + dynamic->p_vaddr); entry->d_tag; entry++)
        if (entry->d_tag == tag)
            return xd_pointer(entry->d_un.d_ptr + (entry->d_un.d_ptr < base ? base : 0));
    return NULL;
}

/* Indices into a symbol table. */
typedef struct {
    uint32_t first, end;
} symbol_range_t;

/* The symbols that share a bucket of a DT_GNU_HASH table with `name`. The table has four words of
 * sizes, a Bloom filter, the first symbol of each bucket, and then a hash for each symbol, which is
 * odd for the last of a bucket. */
static symbol_range_t bucket_of(const uint32_t table[], const char *name) {
    const uint32_t bucket_count = table[0], first_hashed = table[1];
    const uint32_t *buckets = table + 4 + table[2] * (sizeof(ElfW(Addr)) / sizeof *table);
    uint32_t hash = 5381;
    for (; *name; name++)
        hash = 33 * hash + (unsigned char)*name;
    const uint32_t first = bucket_count ? buckets[hash % bucket_count] : 0;
    uint32_t last = first;
    while (first && buckets[bucket_count + last - first_hashed] % 2 == 0)
        last++;
    return (symbol_range_t){first, first ? last + 1 : 0};
}

void (*xd_exported_function(const struct dl_phdr_info *object, const char *name))(void) {
    const ElfW(Sym) *symbols = dynamic_table(object, DT_SYMTAB);
    const char *names = dynamic_table(object, DT_STRTAB);
    const uint32_t *gnu_hash = dynamic_table(object, DT_GNU_HASH),
                   *old_hash = dynamic_table(object, DT_HASH); /* its word 1 counts the symbols */
    if (!symbols || !names || !(gnu_hash || old_hash))
        return NULL;
    const symbol_range_t range =
        gnu_hash ? bucket_of(gnu_hash, name) : (symbol_range_t){0, old_hash[1]};
    for (const ElfW(Sym) *s = symbols + range.first; s < symbols + range.end; s++)
        if (s->st_shndx != SHN_UNDEF && ELF64_ST_TYPE(s->st_info) == STT_FUNC &&
            strcmp(names + s->st_name, name) == 0 && is_relocated(object))
            // NOLINTNEXTLINE(performance-no-int-to-ptr)
            return (void (*)(void))(object->dlpi_addr + s->st_value);
    return NULL;
}
