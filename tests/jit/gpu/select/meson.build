routing = executable('routing', 'routing.c', dependencies: fixture)

if have_vulkan and kit == ''
  faults = executable('faults-vulkan', 'faults.c', inject_vulkan, dependencies: fixture)
  fixed_kernels = executable('fixed_kernels-vulkan', 'fixed_kernels.c', inject_vulkan, dependencies: fixture)
  sleep = executable('sleep-vulkan', 'sleep.c', inject_vulkan, dependencies: fixture)
  foreach driver, names : {'old': {'faults': faults, 'fixed kernels': fixed_kernels, 'sleep': sleep}, 'new': {'routing': routing}}
    foreach name, program : names
      title = name + ' on ' + driver
      if has_driver[driver]
        test(title, on, args: [driver, '', program], env: fixture_env + vulkan_env + ['XD_TEST_SLOW_KERNELS=1'], kwargs: gpu_common,
          suite: ['gpu'] + (name == 'routing' and have_cuda ? ['long'] : []))  # CUDA's run takes a fifth of the time
      else
        test(title, skip, args: [title, 'this driver is not run under this sanitiser'], suite: 'gpu')
      endif
    endforeach
  endforeach
else
  test('faults, fixed kernels and routing on Vulkan', skip, args: ['faults, fixed kernels and routing on Vulkan', 'they need Vulkan, with shaders compiled from source'], suite: 'gpu')
endif

if not have_cuda
  test('faults, fixed kernels and routing on cuda', skip, args: ['faults, fixed kernels and routing on cuda', 'xd was built without CUDA'], suite: 'gpu')
  subdir_done()
endif
foreach name, program : {
  'routing': routing,
  'sleep': executable('sleep-cuda', 'sleep.c', inject_cuda, dependencies: [fixture, with_stand_in]),
  'faults': executable('faults-cuda', 'faults.c', inject_cuda, dependencies: [fixture, with_stand_in]),
  'fixed kernels': executable('fixed_kernels-cuda', 'fixed_kernels.c', inject_cuda, dependencies: [fixture, with_stand_in]),
}
  # These are long, so they start early rather than keep the run waiting at its end.
  test(name + ' on cuda', on, args: ['cuda', stand_in, program], env: fixture_env + ['XD_TEST_DEVICE=cuda'],
    suite: ['gpu'] + (name == 'routing' ? ['threads'] : []), priority: 1, kwargs: gpu_common)
endforeach
