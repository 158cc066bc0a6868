if can_use_fixture and have_vulkan and kit == ''
  program = executable('vulkan', 'vulkan.c', link_args: '-Wl,--wrap=xd_vk_load', dependencies: fixture)
  if has_driver['old']
    test('vulkan on old', on, args: ['old', '', program], env: fixture_env + vulkan_env, suite: 'gpu', kwargs: gpu_common)
  endif
endif
