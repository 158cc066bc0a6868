test('plans', executable('plans', 'plans.c', cpuid_source, dependencies: [support, internals]), suite: 'units', kwargs: common)

vulkan = dependency('vulkan', method: 'pkg-config', required: false)
if vulkan.found() and not sanitised
  program = executable('lavapipe', 'lavapipe.c', dependencies: [support, xd_dep, vulkan])
  test('lavapipe', program, env: ['MESA_SHADER_CACHE_DISABLE=true'], suite: 'api', kwargs: common)
else
  test('lavapipe', skip, args: ['lavapipe', 'needs libvulkan-dev, and no sanitiser'], suite: 'api')
endif
