#include "command.h"

static void show_device(const char *interface, const xd_device_caps_t *device) {
    json_open(interface, '{');
    json_bool("usable", device->usable);
    json_text("reason", device->reason);
    if (device->usable) {
        say("%-16s%s; %s; number %d of %d%s\n", interface, device->name, device->driver,
            device->index, device->count,
            device->software ? "; software, so used only on request" : "");
        json_text("name", device->name);
        json_text("driver", device->driver);
        json_bool("software", device->software);
        json_number("index", device->index);
        json_number("count", device->count);
    } else {
        say("%-16snone: %s\n", interface, device->reason);
    }
    json_close('}');
}

static void show_tier(const char *name, const xd_tier_caps_t *tier, bool probed) {
    if (tier->usable)
        say("%-16susable%s\n", name, probed ? "; it passed its precision probe" : "");
    else
        say("%-16sabsent: %s\n", name, tier->reason);
    json_open(name, '{');
    json_bool("usable", tier->usable);
    json_text("reason", tier->reason);
    json_close('}');
}

int run_info(const options_t *options) {
    (void)options;
    require(xd_isa());
    say("%-16s%s\n%-16s%s; cores: %d\n%-16s%s\n", "xd", xd_version(), "cpu", cpu_name(),
        core_count(), "isa", xd_isa());
    json_text("version", xd_version());
    json_text("cpu", cpu_name());
    json_number("cores", core_count());
    json_text("isa", xd_isa());
    say("%-16s%d, from %s\n", "threads", xd_get_num_threads(), xd_num_threads_source());
    json_number("threads", xd_get_num_threads());
    json_text("threads_source", xd_num_threads_source());
    show_cache();
    const xd_caps_t *caps = xd_caps();
    show_device("cuda", &caps->cuda);
    show_device("vulkan", &caps->vulkan);
    say("\n");
    json_open("tiers", '{');
    show_tier("generic", &(xd_tier_caps_t){.usable = 1}, false);
    show_tier("llvm", &caps->llvm, false);
    show_tier("cublas", &caps->cublas, true);
    show_tier("cuda-f64", &caps->cuda_f64, true);
    show_tier("cuda-f32", &caps->cuda_f32, true);
    show_tier("cuda-wmma", &caps->cuda_wmma, true);
    show_tier("vulkan-f64", &caps->vulkan_f64, true);
    show_tier("vulkan-df64", &caps->vulkan_df64, true);
    show_tier("vulkan-f32", &caps->vulkan_f32, true);
    show_tier("vulkan-coopmat", &caps->vulkan_coopmat, true);
    json_close('}');
    return 0;
}
