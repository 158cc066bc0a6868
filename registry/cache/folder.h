/* The disk cache's folder: whether to trust it, its locks, and the cap on its size.
 *
 * An xd_folder_t belongs to one thread, which closes it. Any number of threads and processes may
 * each have their own. A function that takes a `reason` fills it in when it returns false. */
#ifndef XD_REGISTRY_CACHE_FOLDER_H
#define XD_REGISTRY_CACHE_FOLDER_H

#include "registry/base/error.h"
#include "registry/cache/digest.h"

#include <sys/stat.h>

/* An open folder. Keep it open only for one use, since the host may close descriptors that it does
 * not know. Files are opened relative to `directory`, so nobody can swap the folder once it has
 * been checked. */
typedef struct {
    int directory;
    int ledger; /* the file with the locks and the total size; -1 until opened for writing */
} xd_folder_t;

typedef struct {
    int64_t files, bytes;
} xd_usage_t;

enum { XD_FILE_NAME_SIZE = 96, XD_TEMPORARY_NAME_SIZE = XD_FILE_NAME_SIZE + 32 };

/* The file of registry/cache/history.c. Like the ledger, it does not count towards the cap. */
#define XD_USES_FILE "xd-uses"

/* Declines if the cache is turned off or has no place. It touches no file. */
bool xd_folder_is_wanted(xd_reason_t *reason);

/* Opens the folder, and creates it if it is missing. Fails if xd_folder_is_wanted does, if the
 * folder cannot be opened, or if other users could write there. A failure leaves nothing open. */
bool xd_folder_open(xd_folder_t *folder, xd_reason_t *reason);
/* Opens the ledger of a folder that is open already. On failure the folder stays open for
 * reading. */
bool xd_folder_open_for_writing(xd_folder_t *folder, xd_reason_t *reason);

/* Closes the folder, and releases its locks. */
void xd_folder_close(xd_folder_t *folder);

/* Whether only this user, or root, can have written a file. */
bool xd_is_private(const struct stat *file);

/* The name of a key's file. Only names that begin like these are ever counted or removed. */
void xd_folder_name(char name[XD_FILE_NAME_SIZE], xd_digest_t key, const char *kind);

/* A name under which to write a file that is then renamed to `name`. No other thread, process or
 * machine gets the same one. */
void xd_folder_temporary_name(char temporary[XD_TEMPORARY_NAME_SIZE], const char *name);

/* Calls `visit` for each of xd's files, with the part of its name that follows the key and a dot.
 * It reads nothing but the folder itself. */
void xd_folder_list(const xd_folder_t *folder, void (*visit)(const char *kind, void *context),
                    void *context);

/* Counts xd's files, each rounded up to whole blocks. Zero if the folder cannot be listed. */
xd_usage_t xd_folder_usage(const xd_folder_t *folder);

/* The functions below need xd_folder_open_for_writing to have succeeded. */

/* Locks a key until the folder is closed. If another process or thread holds the lock, this waits
 * about five seconds at most and then goes on without it, since that process may be stopped. */
void xd_folder_claim(const xd_folder_t *folder, xd_digest_t key);

/* Adds a file of `size` bytes to the ledger's total, and first removes the least recently used
 * files if the total would pass the cap. Other writers then wait until the folder is closed. */
bool xd_folder_reserve(const xd_folder_t *folder, size_t size, xd_reason_t *reason);

/* Removes all of xd's kernel files, and XD_USES_FILE. */
bool xd_folder_clear(const xd_folder_t *folder, xd_reason_t *reason);

#endif
