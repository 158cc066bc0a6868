if can_use_fixture and has_driver['old'] and kit == ''
  program = executable('vulkan', 'vulkan.c', link_args: '-Wl,--wrap=xd_vk_load', dependencies: fixture)
  test('vulkan on old', on, args: ['old', '', program], env: fixture_env + vulkan_env, suite: 'gpu', kwargs: gpu_common)
else
  test('vulkan on old', skip, args: ['vulkan on old', 'needs tracing, Vulkan with shaders compiled from source, and no TSan'], suite: 'gpu')
endif
if can_use_fixture and has_driver['old'] and have_cuda and kit == ''
  program = executable('hidden', 'hidden.c', link_args: '-Wl,--wrap=xd_vk_load', dependencies: fixture)
  test('hidden cards', on, args: ['old,cuda', stand_in, program], env: fixture_env + vulkan_env, suite: 'gpu', kwargs: gpu_common)
else
  test('hidden cards', skip, args: ['hidden cards', 'needs tracing, CUDA, Vulkan with shaders compiled from source, and no TSan'], suite: 'gpu')
endif
