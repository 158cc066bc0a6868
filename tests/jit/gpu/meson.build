# Nearly all the time of these tests goes into compiling kernels, which no sanitiser sees. So a
# sanitised build has only those that exercise xd's own code most.
on = find_program('on.sh')
stand_in = have_cuda ? stand_in_folder : ''
# Tests depend on this stamp, not on the stand-in, or Meson would put that on every test's library path.
stand_in_built = custom_target(output: 'stand-in-built', command: ['touch', '@OUTPUT@'], depends: have_cuda ? stand_in_targets : [])
gpu_common = {'depends': [llvm_module, stand_in_built], 'timeout': 3000}
has_driver = {
  'old': have_vulkan and get_option('b_sanitize') != 'thread',
  'new': have_vulkan and not sanitised,
  'cuda': have_cuda,
}
# Mesa keeps what it has allocated.
vulkan_env = sanitised ? ['ASAN_OPTIONS=detect_leaks=0'] : []

can_use_fixture = get_option('trace') and (have_vulkan or have_cuda)

programs = tier_suites
subdir('device')
subdir('gemm')
subdir('ops')

# For each kind of kernel: its drivers (see on.sh), the settings that pin it, and its suites.
usual = ['conformance', 'batches', 'resident']
cached = have_cache ? ['cache'] : []
subjects = {
  'vulkan-f32': [['old', 'new'], [], usual + cached + ['memory', 'vectors', 'fft', 'properties', 'fused']],
  'vulkan-f32 within the least limits': [['old'], ['XD_VK_LIMITS=0'], ['resident']],
  'vulkan-f64': [['old', 'new'], [], usual + ['fused']],
  'vulkan-df64': [['old', 'new'], [], usual + ['precision']],
  'vulkan-df64 unfused': [['new'], ['XD_VK_FMA=0'], ['precision']],
  'vulkan-coopmat': [['new'], [], usual + ['precision', 'types', 'fused']],
  'vulkan-coopmat reduced': [['new'], ['XD_TEST_ACCURACY=reduced'], ['conformance']],
  'cuda-f64 reproducible': [['cuda'], ['XD_TEST_ACCURACY=reproducible'], usual + ['memory', 'properties', 'fused']],
  'cuda-f64 on tensor cores': [['cuda'], ['XD_CUDA_MMA=1'], usual + ['fused']],
  'cuda-f32 reproducible': [['cuda'], ['XD_TEST_ACCURACY=reproducible'], ['conformance', 'batches', 'fused']],
  'cuda-f32': [['cuda'], [], cached + ['vectors', 'fft']],
  'cuda-wmma': [['cuda'], [], usual + ['precision', 'types', 'fused']],
  'cuda-wmma reduced': [['cuda'], ['XD_TEST_ACCURACY=reduced'], ['conformance']],
  'cublas f64': [['cuda'], [], usual + ['fused']],
  'cublas f32': [['cuda'], ['XD_TEST_TYPE=f32'], usual + ['fused']],
}
if sanitised
  test('most GPU suites', skip, args: ['most GPU suites', 'their time goes into compiling kernels, which no sanitiser sees'], suite: 'gpu')
endif
foreach subject, row : subjects
  foreach driver : row[0]
    foreach name : row[2]
      title = '@0@ @1@ on @2@'.format(name, subject, driver)
      if sanitised and not (has_driver[driver] and 'memory' in row[2] and name not in ['conformance', 'fft', 'properties'])
        continue
      elif not has_driver[driver]
        test(title, skip, args: [driver == 'cuda' ? 'CUDA' : 'Vulkan', 'xd was built without it'], suite: 'gpu')
        continue
      endif
      # Only `tools/dev test --full` runs a kernel on its second driver, or at reduced accuracy.
      again = not sanitised and (driver != row[0][0] or subject.endswith('reduced')) ? ['long'] : []
      # Likewise for epilogues on a tier whose shader shares them with one that is always run.
      again = name == 'fused' and subject in ['vulkan-f64', 'vulkan-coopmat', 'cuda-f32 reproducible'] ? ['long'] : again
      # The tiers that take seconds to build a kernel keep their other suites, and the plain ones cover the host's side.
      again = name == 'conformance' and subject in ['vulkan-df64', 'vulkan-coopmat'] ? ['long'] : again
      sample = subject in ['vulkan-f32', 'cuda-f64 reproducible', 'cuda-f32'] ? [] : ['XD_TEST_SLOW_KERNELS=1']
      test(title, on, args: [driver, stand_in, programs[name]], kwargs: gpu_common,
        env: row[1] + sample + ['XD_REQUIRE_TIER=' + subject.split()[0]] + (driver == 'cuda' ? [] : vulkan_env),
        suite: ['gpu'] + again + (driver == 'old' ? [] : ['hardware']))
    endforeach
  endforeach
endforeach

if have_fortran and has_driver['old']
  program = executable('fortran_device', '../../lib/fortran/device.f90', dependencies: xd_fortran_dep, kwargs: fortran)
  test('Fortran on old', on, args: ['old', '', program], env: vulkan_env + ['XD_VK_COOPMAT=0'], suite: 'gpu', kwargs: gpu_common)
else
  test('Fortran on old', skip, args: ['Fortran on old', 'needs Fortran and Vulkan, and no TSan'], suite: 'gpu')
endif
if has_driver['old']
  program = executable('power', examples / 'power.c', dependencies: [xd_dep, libm])
  test('power.c', on, args: ['old', '', program], env: vulkan_env, suite: ['gpu', 'hardware'], kwargs: gpu_common)
else
  test('power.c', skip, args: ['power.c', 'needs Vulkan, and no TSan'], suite: ['gpu', 'hardware'])
endif

if has_driver['cuda'] and has_driver['new'] and have_coopmat
  test('explicit tiers', on, args: ['new,cuda', stand_in, best], env: ['XD_TEST_TIERS=1'] + no_gpu_env, suite: ['gpu', 'hardware'], kwargs: gpu_common)
else
  test('explicit tiers', skip, args: ['explicit tiers', 'needs CUDA and vulkan-coopmat, and no sanitiser'], suite: ['gpu', 'hardware'])
endif

if can_use_fixture
  subdir('fixture')
endif
subdir('stack')

if not can_use_fixture
  test('routing', skip, args: ['routing', 'it and the other tests of the GPU fixture need tracing, and Vulkan or CUDA'], suite: 'gpu')
  subdir_done()
endif

subdir('select')

life = executable('life', '../../guest/life.c', c_args: paths, dependencies: fixture)
foreach driver, interface : {'old': 'vulkan', 'cuda': 'cuda'}
  if sanitised or not has_driver[driver]
    title = 'life, unload and starved on ' + driver
    test(title, skip, args: [title, 'they need @0@, and no sanitiser'.format(interface)], suite: 'gpu')
    continue
  endif
  env = fixture_env + ['XD_TEST_DEVICE=' + interface, 'XD_GPU_SOFTWARE=1']
  env += driver == 'cuda' ? 'VK_ICD_FILENAMES=/nonexistent' : 'XD_GPU_CUDA=0'
  foreach name, words : {'life': [life], 'unload': [unload, libxd], 'starved': starved}
    if words.length() > 0
      test(name + ' on ' + driver, on, args: [driver, stand_in, words], suite: 'gpu', priority: 1, kwargs: gpu_common,
        env: env + (name == 'starved' ? ['XD_REQUIRE_TIER=@0@-f32'.format(interface)] : []))
    else
      test(name + ' on ' + driver, skip, args: [name, 'needs the allocator of glibc 2.35'], suite: 'gpu')
    endif
  endforeach
endforeach
