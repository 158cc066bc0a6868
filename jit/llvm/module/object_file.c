#include "jit/llvm/module/object_file.h"

#include "registry/base/arith.h"

#include <elf.h>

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

xd_bytes_t xd_self_contained_code(xd_bytes_t object) {
    const xd_bytes_t none = {NULL, 0};
    xd_bytes_t code = none;
    int count;
    const Elf64_Shdr *sections = sections_of(object, &count);
    for (const Elf64_Shdr *section = sections; section < sections + count; section++) {
        if (section->sh_type == SHT_RELA || section->sh_type == SHT_REL)
            return none;
        if (!(section->sh_flags & SHF_EXECINSTR))
            continue;
        if (code.data || section->sh_addralign > XD_CACHE_LINE)
            return none;
        code = (xd_bytes_t){object.data + section->sh_offset, section->sh_size};
    }
    return code;
}
