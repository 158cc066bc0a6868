#include "command.h"
#include "operators.h"

#include <string.h>

static void warm(const entry_t *entry, int number, int count) {
    const char *tier = try_promotion(entry, NULL), *reason = "";
    xd_explanation_t e;
    if (strcmp(tier, "generic") == 0 && explain_entry(entry, &e) == XD_OK && e.count > 0)
        reason = e.gates[0].passed ? "no generated kernel was faster" : e.gates[0].reason;
    progress("[%d/%d] %s: %s%s%s\n", number, count, entry_text(entry), tier,
             *reason ? ", since " : "", reason);
    json_open(NULL, '{');
    json_entry(entry);
    json_text("tier", tier);
    json_text("reason", reason);
    json_close('}');
}

static void warm_operator(const operator_entry_t *entry) {
    xd_gemm_packed_t *packed = promoted_operator(entry, NULL);
    json_open(NULL, '{');
    show_operator(entry, packed);
    progress("  ends on %s\n", xd_gemm_tier_packed(packed));
    json_text("tier", xd_gemm_tier_packed(packed));
    json_close('}');
    xd_gemm_release_packed(packed);
}

int run_warm(const options_t *options) {
    const shape_list_t *list = read_arguments(options->arguments);
    xd_cache_info_t cache;
    xd_cache_info(&cache);
    if (!cache.writable)
        die("%s%s%s", cache.folder, *cache.folder ? ": " : "", cache.reason);
    json_open("shapes", '[');
    for (int i = 0; i < list->count; i++) {
        entry_t entry = list->entries[i];
        warm(&entry, i + 1, list->count);
        entry.shape.beta = 0; /* it needs another kernel than beta = 1, and is as common */
        if (!entry.has_beta && !is_solve(&entry))
            warm(&entry, i + 1, list->count);
    }
    json_close(']');
    json_open("operators", '[');
    for (int i = 0; i < given_operators()->count; i++)
        warm_operator(&given_operators()->entries[i]);
    json_close(']');
    xd_cache_info(&cache);
    if (cache.stored < cache.compiled)
        die("%s: %lld kernels could not be stored; XD_GEMM_PRINT=1 tells why", cache.folder,
            (long long)(cache.compiled - cache.stored));
    if (cache.files < cache.stored)
        die("%s: the kernels do not all fit; raise XD_CACHE_MB", cache.folder);
    say("%lld compiled and %lld found in %s\n", (long long)cache.compiled, (long long)cache.loaded,
        cache.folder);
    json_number("compiled", (double)cache.compiled);
    json_number("found", (double)cache.loaded);
    return 0;
}
