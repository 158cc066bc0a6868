#include "jit/gpu/device/shaders.h"

#include <string.h>

const xd_shader_t *xd_shader(const char *name) {
    const xd_shader_t *shader = xd_shaders;
    while (shader->name && strcmp(shader->name, name) != 0)
        shader++;
    return shader->name ? shader : NULL;
}
