# Only headers are needed to build: the loader is opened at run time.
vulkan_option = get_option('vulkan')
kit = get_option('vulkan_kit')
vulkan_headers = declare_dependency()
if kit != ''
  vulkan_headers = declare_dependency(compile_args: ['-isystem', kit / 'include'])
else
  glslang = find_program(get_option('glslang') != '' ? get_option('glslang') : ['glslang', 'glslangValidator'],
    native: true, required: vulkan_option)
  vulkan_option = vulkan_option.require(glslang.found())
endif
have_vulkan = vulkan_option.require(
  vulkan_option.allowed() and cc.has_header_symbol('vulkan/vulkan_core.h', 'VK_API_VERSION_1_3', dependencies: vulkan_headers),
  error_message: 'the headers of Vulkan 1.3 are missing').allowed()

gpu_sources += files('tiers.c')
if have_vulkan
  gpu_sources += files('coopmat.c', 'loader.c', 'memory.c', 'open.c', 'pipeline.c', 'queue.c', 'visible.c')
endif
