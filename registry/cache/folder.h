/* The disk cache's folder: whether to trust it, its locks, and the cap on its size. */
#ifndef XD_REGISTRY_CACHE_FOLDER_H
#define XD_REGISTRY_CACHE_FOLDER_H

#include "registry/base/error.h"
#include "registry/cache/digest.h"

#include <sys/stat.h>

/* Descriptors, which last for one use: a program may close those that it does not know. Files are
 * opened relative to the folder, so nobody can swap it once it has been checked. */
typedef struct {
    int directory;
    int ledger; /* holds the locks and the total size; -1 until the folder is opened for writing */
} xd_folder_t;

typedef struct {
    int64_t files, bytes;
} xd_usage_t;

enum { XD_FILE_NAME_SIZE = 96 };

/* Declines if the cache is turned off or has no place. It touches no file. */
bool xd_folder_is_wanted(xd_reason_t *reason);

/* Creates it if it is missing. Fails unless it is wanted, and if others could write there. */
bool xd_folder_open(xd_folder_t *folder, xd_reason_t *reason);
bool xd_folder_open_for_writing(xd_folder_t *folder, xd_reason_t *reason);

/* Releases its locks too. */
void xd_folder_close(xd_folder_t *folder);

/* Whether only this user, or root, can have written a file. */
bool xd_is_private(const struct stat *file);

/* The name of a key's file. Only names that begin like these are ever counted or removed. */
void xd_folder_name(char name[XD_FILE_NAME_SIZE], xd_digest_t key, const char *kind);

xd_usage_t xd_folder_usage(const xd_folder_t *folder);

/* The rest need it open for writing. */

/* Waits while another process or thread holds this key, but not for ever: that one may be stopped.
 */
void xd_folder_claim(const xd_folder_t *folder, xd_digest_t key);

/* Books a file of this size, and removes the least recently used ones if that passes the cap. Other
 * writers then wait until the folder is closed. */
bool xd_folder_reserve(const xd_folder_t *folder, size_t size, xd_reason_t *reason);

bool xd_folder_clear(const xd_folder_t *folder, xd_reason_t *reason);

#endif
