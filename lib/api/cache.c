/* The entry points of the disk cache. */
#include <xd/cache.h>

#include "registry/base/settings.h"
#include "registry/cache/cache.h"
#include "registry/cache/folder.h"

xd_status_t xd_cache_info(xd_cache_info_t *info) {
    if (!info)
        return xd_fail_null("info");
    xd_folder_t folder;
    xd_reason_t reason = {.text = ""};
    info->readable = xd_folder_open(&folder, &reason);
    info->writable = info->readable && xd_folder_open_for_writing(&folder, &reason);
    const xd_usage_t usage = info->readable ? xd_folder_usage(&folder) : (xd_usage_t){0, 0};
    xd_folder_close(&folder);
    const xd_cache_counts_t counts = xd_cache_counts();
    info->files = usage.files;
    info->bytes = usage.bytes;
    info->cap = xd_settings()->cache_bytes;
    info->loaded = counts.loaded;
    info->compiled = counts.compiled;
    info->stored = counts.stored;
    _Static_assert(sizeof info->folder == XD_PATH_SIZE, "it holds any folder");
    memcpy(info->folder, xd_settings()->cache_folder, sizeof info->folder);
    memcpy(info->reason, reason.text, sizeof info->reason);
    return XD_OK;
}

xd_status_t xd_cache_clear(void) {
    xd_folder_t folder;
    xd_reason_t reason;
    const bool cleared = xd_folder_open(&folder, &reason) &&
                         xd_folder_open_for_writing(&folder, &reason) &&
                         xd_folder_clear(&folder, &reason);
    xd_folder_close(&folder);
    return cleared ? XD_OK : xd_fail_with(&reason);
}
