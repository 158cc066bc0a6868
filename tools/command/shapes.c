#include "command.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static _Noreturn void refuse(const char *source, int line, const char *cause) {
    if (line)
        die("%s: line %d: %s", source, line, cause);
    die("%s: %s", source, cause);
}

void refuse_entry(const entry_t *entry, const char *cause) {
    refuse(entry->source, entry->line, cause);
}

static void read_file(shape_list_t *list, const char *name, FILE *file) {
    char *bytes = allocate(MAX_LIST_BYTES + 1);
    const size_t size = fread(bytes, 1, MAX_LIST_BYTES + 1, file);
    if (ferror(file))
        refuse(name, 0, strerror(errno));
    if (!read_shape_list(list, name, bytes, size))
        refuse(name, list->line, list->fault);
    if (*list->note)
        fprintf(stderr, "xd: %s: %s\n", name, list->note);
    free(bytes);
}

const shape_list_t *read_arguments(char *const arguments[]) {
    static shape_list_t list;
    for (const char *argument; (argument = *arguments); arguments++) {
        if (strcmp(argument, "-") == 0) {
            read_file(&list, "the standard input", stdin);
            continue;
        }
        FILE *file = fopen(argument, "rb");
        const int error = errno;
        if (file)
            read_file(&list, argument, file);
        else if (error != ENOENT || strchr(argument, '/'))
            refuse(argument, 0, strerror(error));
        else if (!read_shape(&list, argument))
            die("%s: there is no such file, and as a shape: %s", argument, list.fault);
        if (file)
            fclose(file);
    }
    return &list;
}

const char *try_promotion(const entry_t *entry, xd_candidates_t *candidates) {
    const xd_gemm_desc_t desc = desc_of(entry->shape);
    xd_registry_t *registry = xd_registry_create();
    const xd_gemm_config_t *config = registry ? xd_gemm_dispatch_desc(&desc, registry) : NULL;
    if (!config || xd_gemm_promote(config) != XD_OK)
        refuse_entry(entry, xd_last_error());
    xd_registry_wait(registry);
    require(!candidates || xd_gemm_candidates(config, candidates) == XD_OK);
    const char *tier = xd_gemm_tier(config);
    xd_gemm_release_registry(registry);
    return tier;
}
