/* Handles that can be validated without being dereferenced. */
#include <stdio.h>
#include <stdlib.h>

#include "tests/support/cuda/driver/driver.h"

enum { MAX_OBJECTS = 1 << 16 };

/* Reused round-robin, so that a stale handle stays invalid for long. */
static object_t objects[MAX_OBJECTS];
static size_t taken;

static void count(kind_t kind, long sign) {
    live.streams += kind == STREAM ? sign : 0;
    live.events += kind == EVENT ? sign : 0;
    live.modules += kind == MODULE ? sign : 0;
}

void *create_object(kind_t kind, void *body, void (*destroy)(void *body)) {
    for (int tries = 0; tries < MAX_OBJECTS; tries++) {
        object_t *object = &objects[taken++ % MAX_OBJECTS];
        if (object->kind == UNUSED) {
            *object = (object_t){kind, current_device(), body, destroy};
            count(kind, 1);
            return object;
        }
    }
    fputs("stand-in: too many live handles\n", stderr);
    abort();
}

CUresult find_object(void *handle, kind_t kind, object_t **object) {
    const uintptr_t offset = (uintptr_t)handle - (uintptr_t)objects;
    *object = &objects[offset / sizeof(object_t) % MAX_OBJECTS];
    if (*object != handle || (*object)->kind != kind)
        return misuse(CUDA_ERROR_INVALID_HANDLE, "a handle is stale, or was never made");
    return CUDA_SUCCESS;
}

void destroy_object(object_t *object) {
    count(object->kind, -1);
    object->destroy(object->body);
    *object = (object_t){.kind = UNUSED};
}

void destroy_objects(int device) {
    /* A function goes with its module. */
    for (size_t i = 0; i < MAX_OBJECTS && i < taken; i++)
        if (objects[i].kind != UNUSED && objects[i].kind != FUNCTION && objects[i].device == device)
            destroy_object(&objects[i]);
}

CUresult destroy_handle(void *handle, kind_t kind) {
    object_t *object;
    TRY(find_object(handle, kind, &object));
    destroy_object(object);
    return CUDA_SUCCESS;
}
