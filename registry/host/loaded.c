#include "registry/host/loaded.h"

#include "registry/base/arith.h"
#include "registry/base/futex.h"
#include "registry/host/thread.h"

#include <dlfcn.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/single_threaded.h>

static const ElfW(Phdr) * find_segment(const ElfW(Phdr) * segments, size_t count, ElfW(Word) type) {
    for (size_t i = 0; i < count; i++)
        if (segments[i].p_type == type)
            return &segments[i];
    return NULL;
}

enum { NAP_NS = 100000, MOST_NAPS = 2000 };

/* glibc does not release the lock of dl_iterate_phdr in a forked child, and it cannot be tried. So
 * in the child of a process with threads, a new thread takes the lock first; if that hangs, only
 * this thread is lost. */
typedef enum { SOUND, UNTRIED, TRYING, BROKEN } loader_state_t;
static _Atomic loader_state_t loader_state;
static atomic_bool parent_had_threads;

static atomic_int forks, visitors; /* the threads that are forking, and those in dl_iterate_phdr */
static _Thread_local volatile sig_atomic_t visiting;

/* Not by nanosleep, which is a cancellation point. */
static void nap(void) {
    atomic_int never_woken = 0;
    xd_futex_wait(&never_woken, 0, &(struct timespec){0, NAP_NS});
}

static int stop_at_once(struct dl_phdr_info *object, size_t size, void *unused) {
    (void)object, (void)size, (void)unused;
    return 1;
}

static void try_the_lock(void *unused) {
    dl_iterate_phdr(stop_at_once, unused);
    loader_state = SOUND;
}

static bool loader_is_sound(void) {
    loader_state_t untried = UNTRIED;
    pthread_t thread;
    if (loader_state == UNTRIED &&
        atomic_compare_exchange_strong(&loader_state, &untried, TRYING) &&
        xd_start_thread(&thread, "xd-files", try_the_lock, NULL)) {
        pthread_detach(thread);
        for (int naps = 0; loader_state == TRYING && naps < MOST_NAPS; naps++)
            nap();
    }
    return loader_state == SOUND;
}

bool xd_may_load_libraries(xd_reason_t *reason) {
    if (!find_segment(xd_pointer(getauxval(AT_PHDR)), getauxval(AT_PHNUM), PT_INTERP))
        return xd_decline(reason, "the program is linked statically, and so can load no library");
    for (int naps = 0; !loader_is_sound() && loader_state == TRYING && naps < MOST_NAPS; naps++)
        nap();
    return loader_state == SOUND ||
           xd_decline(reason,
                      "this process was forked while another thread was in the dynamic loader");
}

bool xd_visit_loaded_objects(int (*visit)(struct dl_phdr_info *, size_t, void *), void *context) {
    if (visiting || !loader_is_sound())
        return false;
    visiting = true;
    visitors++;
    const bool allowed = forks == 0;
    if (allowed)
        dl_iterate_phdr(visit, context);
    visitors--;
    visiting = false;
    return allowed;
}

/* A thread inside xd_visit_loaded_objects, which `visitors` counts, would leave the lock taken in
 * the child, for the host too. The wait has a limit, since such a thread may be held up in a signal
 * handler that waits for this fork. */
static void before_fork(void) {
    forks++;
    parent_had_threads = !__libc_single_threaded;
    for (int naps = 0; visitors > visiting && naps < MOST_NAPS; naps++)
        nap();
}

static void in_parent(void) {
    forks--;
}

static void in_child(void) {
    forks = 0;
    visitors = visiting;
    if (parent_had_threads)
        loader_state = _r_debug.r_state == RT_CONSISTENT ? UNTRIED : BROKEN;
}

/* A fork runs the oldest handler last, so with this priority visitors are kept out only briefly. */
__attribute__((constructor(101))) static void watch_forks(void) {
    pthread_atfork(before_fork, in_parent, in_child);
}

/* Whether the loader has finished relocating `object`. Only glibc 2.35 and later can tell;
 * otherwise this is true. The reference is weak, so that xd still loads on an older glibc. */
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
