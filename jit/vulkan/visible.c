#include "jit/vulkan/visible.h"

#include "jit/gpu/device/library.h"
#include "jit/vulkan/context.h"
#include "registry/base/settings.h"
#include "registry/host/descriptors.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
#include <unistd.h>

enum { NVIDIA = 0x10de, AMD = 0x1002 };

/* Only the CUDA driver knows which card a number in its list means, so it is asked. That creates no
 * context. The functions are declared here, since xd may have been built without cuda.h. */
static bool cuda_shows(const uint8_t uuid[VK_UUID_SIZE]) {
    int (*initialise)(unsigned flags), (*get_count)(int *count), (*get)(int *device, int ordinal),
        (*get_uuid)(uint8_t *uuid, int device);
    const xd_symbol_t symbols[] = {{"cuInit", (void *)&initialise},
                                   {"cuDeviceGetCount", (void *)&get_count},
                                   {"cuDeviceGet", (void *)&get},
                                   {"cuDeviceGetUuid_v2", (void *)&get_uuid}};
    xd_reason_t ignored;
    void *driver = xd_open_driver("libcuda.so.1", "no CUDA driver", &ignored);
    int count = 0;
    if (!driver || !xd_find_symbols(driver, symbols, XD_COUNT(symbols), &ignored) ||
        initialise(0) != 0 || get_count(&count) != 0)
        return false;
    for (int i = 0, device; i < count; i++) {
        uint8_t shown[VK_UUID_SIZE];
        if (get(&device, i) == 0 && get_uuid(shown, device) == 0 &&
            memcmp(shown, uuid, sizeof shown) == 0)
            return true;
    }
    return false;
}

/* A CPU or a GPU in the topology of AMD's kernel driver. */
typedef struct {
    unsigned long long simd_count, domain, location_id, unique_id, drm_render_minor;
} node_t;

/* Returns false if there is no such node. One that cannot be read comes back zeroed. */
static bool read_node(const char *root, int number, node_t *node) {
    const struct {
        const char *key;
        unsigned long long *value;
    } fields[] = {{"simd_count ", &node->simd_count},
                  {"domain ", &node->domain},
                  {"location_id ", &node->location_id},
                  {"unique_id ", &node->unique_id},
                  {"drm_render_minor ", &node->drm_render_minor}};
    char path[PATH_MAX], line[128];
    *node = (node_t){.simd_count = 0};
    snprintf(path, sizeof path, "%s/sys/class/kfd/kfd/topology/nodes/%d/properties", root, number);
    FILE *file = fopen(path, "re");
    if (!file)
        return access(path, F_OK) == 0;
    while (fgets(line, sizeof line, file))
        for (size_t i = 0; i < XD_COUNT(fields); i++)
            if (strncmp(line, fields[i].key, strlen(fields[i].key)) == 0)
                *fields[i].value = strtoull(line + strlen(fields[i].key), NULL, 10);
    fclose(file);
    return true;
}

/* ROCm numbers only the GPUs that the process may open. */
static bool is_numbered(const char *root, const node_t *node) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/dev/dri/renderD%llu", root, node->drm_render_minor);
    return node->simd_count > 0 && access(path, R_OK | W_OK) == 0;
}

/* An entry is an index, or "GPU-" and a unique id. One that is neither ends the list. */
static bool has_entry(const char *list, int index, unsigned long long unique_id) {
    for (const char *at = list;; at++) {
        at += strspn(at, " ");
        const bool by_id = strncasecmp(at, "GPU-", 4) == 0;
        const char *digits = by_id ? at + 4 : at;
        at = digits + strspn(digits, by_id ? "0123456789abcdefABCDEF" : "0123456789");
        if (at == digits)
            return false;
        at += strspn(at, " ");
        if (*at && *at != ',')
            return false;
        const unsigned long long number = strtoull(digits, NULL, by_id ? 16 : 10);
        if (by_id ? number != 0 && number == unique_id : number == (unsigned)index)
            return true;
        if (!*at)
            return false;
    }
}

bool xd_rocr_lists(const char *root, const char *list, uint32_t domain, uint32_t location) {
    node_t node;
    for (int number = 0, index = 0; read_node(root, number, &node); number++) {
        if (!is_numbered(root, &node))
            continue;
        if (node.domain == domain && node.location_id == location)
            return has_entry(list, index, node.unique_id);
        index++;
    }
    return false;
}

typedef struct {
    VkPhysicalDevicePCIBusInfoPropertiesEXT pci;
    bool listed;
} card_t;

static void look_up_card(void *context) {
    card_t *card = context;
    card->listed =
        xd_rocr_lists("", xd_settings()->rocr_visible, card->pci.pciDomain,
                      card->pci.pciBus << 8 | card->pci.pciDevice << 3 | card->pci.pciFunction);
}

static bool rocr_shows(VkPhysicalDevice physical) {
    card_t card = {.pci.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PCI_BUS_INFO_PROPERTIES_EXT};
    if (!xd_vk_has_extension(physical, VK_EXT_PCI_BUS_INFO_EXTENSION_NAME))
        return false;
    xd_vk.GetPhysicalDeviceProperties2(
        physical, &(VkPhysicalDeviceProperties2){VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2,
                                                 .pNext = &card.pci});
    xd_with_own_descriptors_if_possible(look_up_card, &card);
    return card.listed;
}

bool xd_vk_is_visible(VkPhysicalDevice physical) {
    VkPhysicalDeviceIDProperties id = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ID_PROPERTIES};
    VkPhysicalDeviceProperties2 all = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2,
                                       .pNext = &id};
    xd_vk.GetPhysicalDeviceProperties2(physical, &all);
    if (all.properties.vendorID == NVIDIA && xd_settings()->cuda_restricted)
        return cuda_shows(id.deviceUUID);
    return all.properties.vendorID != AMD || !xd_settings()->rocr_restricted ||
           rocr_shows(physical);
}
