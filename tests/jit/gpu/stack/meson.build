# The reference runs on the generic kernel, which needs no build.
stack_env = no_gpu_env + ['XD_GEMM_JIT_MAX=0']
foreach driver, interface : {'cuda': 'cuda', 'old': 'vulkan', 'new': 'vulkan'}
  env = stack_env + ['XD_TEST_DEVICE=' + interface] + (driver == 'cuda' ? [] : vulkan_env)
  # The second lavapipe gets the tiles of real hardware, which it is slow to compile.
  env += driver == 'new' ? ['XD_VK_LIMITS=0'] : []
  suites = ['gpu'] + (driver == 'new' ? ['long'] : []) + (driver == 'old' ? [] : ['hardware'])
  foreach name, program : {'plans': stack_programs['plans'], 'stacks and lists': stack_programs['on_device']}
    title = name + ' on ' + driver
    if has_driver[driver]
      test(title, on, args: [driver, stand_in, program], env: env + (sanitised ? ['XD_TEST_LIGHT=1'] : []), suite: suites, kwargs: gpu_common)
    else
      test(title, skip, args: [title, 'needs this driver, under no sanitiser that it defeats'], suite: suites)
    endif
  endforeach
endforeach

if has_driver['old']
  test('plan.c on old', on, args: ['old', '', plan_example, 'gpu'], env: vulkan_env, suite: ['gpu', 'hardware'], kwargs: gpu_common)
else
  test('plan.c on old', skip, args: ['plan.c on old', 'needs Vulkan, and no TSan'], suite: ['gpu', 'hardware'])
endif

foreach driver, interface : {'cuda': 'cuda', 'old': 'vulkan'}
  title = 'cutting stacks on ' + driver
  if can_use_fixture and has_driver[driver] and (driver == 'cuda' or kit == '')
    program = executable('cutting-' + interface, 'cutting.c', driver == 'cuda' ? inject_cuda : inject_vulkan,
      dependencies: [stack_fixture, fixture, driver == 'cuda' ? with_stand_in : []])
    test(title, on, args: [driver, stand_in, program], suite: 'gpu', kwargs: gpu_common,
      env: fixture_env + stack_env + ['XD_TEST_DEVICE=' + interface] + (driver == 'cuda' ? [] : vulkan_env))
  else
    test(title, skip, args: [title, 'needs tracing, and this driver with shaders compiled from source'], suite: 'gpu')
  endif
endforeach
