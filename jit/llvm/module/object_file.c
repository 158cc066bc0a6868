#include "jit/llvm/module/object_file.h"

#include "registry/base/arith.h"

#include <elf.h>
#include <stdlib.h>

static const Elf64_Shdr *sections_of(xd_bytes_t object, int *count) {
    const Elf64_Ehdr *header = (const void *)object.data;
    *count = header->e_shnum;
    return (const void *)(object.data + header->e_shoff);
}

/* A function's name ends with its number, which has one digit. */
xd_function_extent_t xd_find_function(xd_bytes_t object, int index) {
    int count;
    const Elf64_Shdr *sections = sections_of(object, &count);
    for (const Elf64_Shdr *table = sections; table < sections + count; table++) {
        const Elf64_Sym *symbols = (const void *)(object.data + table->sh_offset);
        for (size_t i = 0; table->sh_type == SHT_SYMTAB && i < table->sh_size / sizeof *symbols;
             i++) {
            const char *name =
                object.data + sections[table->sh_link].sh_offset + symbols[i].st_name;
            if (ELF64_ST_TYPE(symbols[i].st_info) == STT_FUNC &&
                name[strlen(name) - 1] == '0' + index)
                return (xd_function_extent_t){symbols[i].st_value, symbols[i].st_size};
        }
    }
    return (xd_function_extent_t){0, 0};
}

/* The section of code, if there is one only, and if everything else that is loaded is constants
 * that follow it. Sets *end to the offset in the object at which they end. */
static const Elf64_Shdr *find_code(xd_bytes_t object, size_t *end) {
    int count;
    const Elf64_Shdr *sections = sections_of(object, &count), *code = NULL;
    for (const Elf64_Shdr *s = sections; s < sections + count; s++) {
        if (s->sh_type == SHT_REL)
            return NULL;
        if (!(s->sh_flags & SHF_ALLOC))
            continue;
        const bool is_code = s->sh_flags & SHF_EXECINSTR;
        if (is_code == (code != NULL) || s->sh_type != SHT_PROGBITS || s->sh_flags & SHF_WRITE ||
            s->sh_addralign > XD_CACHE_LINE || (code && s->sh_offset < *end))
            return NULL;
        code = code ? code : s;
        if (s->sh_addralign > 1 && (s->sh_offset - code->sh_offset) % s->sh_addralign)
            return NULL;
        *end = s->sh_offset + s->sh_size;
    }
    return code;
}

/* Applies one table of relocations to `image`, a copy of the object from `code` on. Returns false
 * unless each is a relative address of a constant, as x86-64 has them. */
static bool relocate(xd_bytes_t object, const Elf64_Shdr *table, const Elf64_Shdr *code,
                     char *image) {
    int count;
    const Elf64_Shdr *sections = sections_of(object, &count);
    const Elf64_Ehdr *header = (const void *)object.data;
    if (header->e_machine != EM_X86_64 || &sections[table->sh_info] != code)
        return false;
    const Elf64_Sym *symbols = (const void *)(object.data + sections[table->sh_link].sh_offset);
    const Elf64_Rela *entries = (const void *)(object.data + table->sh_offset);
    for (const Elf64_Rela *r = entries; r < entries + table->sh_size / sizeof *r; r++) {
        const Elf64_Sym *symbol = &symbols[ELF64_R_SYM(r->r_info)];
        if (ELF64_R_TYPE(r->r_info) != R_X86_64_PC32 || symbol->st_shndx >= count ||
            !(sections[symbol->st_shndx].sh_flags & SHF_ALLOC))
            return false;
        const uint64_t target = sections[symbol->st_shndx].sh_offset + symbol->st_value;
        const uint32_t distance =
            (uint32_t)(target + (uint64_t)r->r_addend - (code->sh_offset + r->r_offset));
        memcpy(image + r->r_offset, &distance, sizeof distance);
    }
    return true;
}

xd_bytes_t xd_movable_image(xd_bytes_t object) {
    const xd_bytes_t none = {NULL, 0};
    size_t end = 0;
    const Elf64_Shdr *code = find_code(object, &end);
    const xd_bytes_t image =
        code ? (xd_bytes_t){malloc(end - code->sh_offset), end - code->sh_offset} : none;
    if (!image.data)
        return none;
    memcpy(image.data, object.data + code->sh_offset, image.size);
    int count;
    const Elf64_Shdr *sections = sections_of(object, &count);
    for (const Elf64_Shdr *s = sections; s < sections + count; s++)
        if (s->sh_type == SHT_RELA && !relocate(object, s, code, image.data)) {
            free(image.data);
            return none;
        }
    return image;
}
