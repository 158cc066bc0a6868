#include "command.h"

void show_cache(void) {
    xd_cache_info_t cache;
    xd_cache_info(&cache);
    say("%-16s%s\n", "cache", *cache.folder ? cache.folder : "none");
    if (cache.readable)
        say("%-16s%lld files, %.1f of %.0f MB\n", "", (long long)cache.files,
            (double)cache.bytes / (1 << 20), (double)cache.cap / (1 << 20));
    if (*cache.reason)
        say("%-16s%s: %s\n", "", cache.readable ? "only read" : "not used", cache.reason);
    json_open("cache", '{');
    json_text("folder", cache.folder);
    json_bool("readable", cache.readable);
    json_bool("writable", cache.writable);
    json_text("reason", cache.reason);
    json_number("files", (double)cache.files);
    json_number("bytes", (double)cache.bytes);
    json_number("cap", (double)cache.cap);
    json_close('}');
}

int run_cache(const options_t *options) {
    if (*options->arguments)
        require(xd_cache_clear() == XD_OK);
    show_cache();
    return 0;
}
