# Nearly all the time of these tests goes into compiling kernels, which no sanitiser sees. So a
# sanitised build has only those that exercise xd's own code most.
on = find_program('on.sh')
stand_in = have_cuda ? stand_in_folder : ''
# At one remove, or Meson would put the stand-in on the library path of every test.
stand_in_built = custom_target(output: 'stand-in-built', command: ['touch', '@OUTPUT@'], depends: have_cuda ? stand_in_targets : [])
gpu_common = {'depends': [llvm_module, stand_in_built], 'timeout': 3000}
has_driver = {
  'old': have_vulkan and get_option('b_sanitize') != 'thread',
  'new': have_vulkan and not sanitised,
  'cuda': have_cuda,
}
# Mesa keeps what it has allocated.
vulkan_env = sanitised ? ['ASAN_OPTIONS=detect_leaks=0'] : []

programs = tier_suites
foreach name : ['absent', 'caps', 'memory', 'parity', 'precision', 'resident', 'shapes']
  programs += {name: executable(name, name + '.c', dependencies: [support, xd_dep])}
endforeach

# Each kind of kernel: its drivers, the settings that pin it, and its suites.
usual = ['conformance', 'batches', 'resident']
cached = have_cache ? ['cache'] : []
subjects = {
  'vulkan-f32': [['old', 'new'], [], usual + cached + ['memory', 'vectors', 'fft', 'properties']],
  'vulkan-f32 within the least limits': [['old'], ['XD_VK_LIMITS=0'], ['resident']],
  'vulkan-f64': [['old', 'new'], [], usual],
  'vulkan-df64': [['old', 'new'], [], usual + ['precision']],
  'vulkan-df64 unfused': [['new'], ['XD_VK_FMA=0'], ['precision']],
  'vulkan-coopmat': [['new'], [], usual + ['precision', 'types']],
  'vulkan-coopmat reduced': [['new'], ['XD_TEST_ACCURACY=reduced'], ['conformance']],
  'cuda-f64 reproducible': [['cuda'], ['XD_TEST_ACCURACY=reproducible'], usual + ['memory', 'properties']],
  'cuda-f64 on tensor cores': [['cuda'], ['XD_CUDA_MMA=1'], usual],
  'cuda-f32 reproducible': [['cuda'], ['XD_TEST_ACCURACY=reproducible'], ['conformance', 'batches']],
  'cuda-f32': [['cuda'], [], cached + ['vectors', 'fft']],
  'cuda-wmma': [['cuda'], [], usual + ['precision', 'types']],
  'cuda-wmma reduced': [['cuda'], ['XD_TEST_ACCURACY=reduced'], ['conformance']],
  'cublas f64': [['cuda'], [], usual],
  'cublas f32': [['cuda'], ['XD_TEST_TYPE=f32'], usual],
}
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
      # Only --full has a kernel on its second driver, or at its second accuracy.
      again = not sanitised and (driver != row[0][0] or subject.endswith('reduced')) ? ['long'] : []
      test(title, on, args: [driver, stand_in, programs[name]], kwargs: gpu_common,
        env: row[1] + ['XD_REQUIRE_TIER=' + subject.split()[0]] + (driver == 'cuda' ? [] : vulkan_env),
        suite: ['gpu'] + again + (driver == 'old' ? [] : ['hardware']))
    endforeach
  endforeach
endforeach

if have_fortran and has_driver['old']
  program = executable('device', '../fortran/device.f90', dependencies: xd_fortran_dep, kwargs: fortran)
  test('Fortran on old', on, args: ['old', '', program], env: vulkan_env + ['XD_VK_COOPMAT=0'], suite: 'gpu', kwargs: gpu_common)
endif
if has_driver['old']
  program = executable('power', examples / 'power.c', dependencies: [xd_dep, libm])
  test('power.c', on, args: ['old', '', program], env: vulkan_env, suite: ['gpu', 'hardware'], kwargs: gpu_common)
endif

test('no driver', programs['absent'], suite: 'api', kwargs: common)
program = executable('exit', 'exit.c', cpuid_source, export_dynamic: true, link_args: '-Wl,--wrap=atexit',
  dependencies: [support, internals])
test('exit', program, args: shared_module('compiler', 'compiler.c'), suite: 'api', kwargs: common)
if has_driver['cuda'] and has_driver['new'] and have_coopmat
  test('explicit tiers', on, args: ['new,cuda', stand_in, best], env: ['XD_TEST_TIERS=1'] + no_gpu_env, suite: ['gpu', 'hardware'], kwargs: gpu_common)
  test('caps', on, args: ['new,cuda', stand_in, programs['caps']], suite: 'gpu', kwargs: gpu_common)
endif
if has_driver['cuda'] and has_driver['new']
  test('parity', on, args: ['new,cuda', stand_in, programs['parity']], suite: ['gpu', 'hardware'], kwargs: gpu_common)
endif

if not get_option('trace') or not (have_vulkan or have_cuda)
  test('routing', skip, args: ['routing', 'needs tracing, and Vulkan or CUDA'], suite: 'gpu')
  subdir_done()
endif

subdir('bad')
rig = declare_dependency(
  link_whole: static_library('rig', 'rig.c', bad_shaders, cpuid_source, dependencies: support),
  link_args: '-Wl,--wrap=xd_race_clock,--wrap=xd_run_on_cpu,--wrap=xd_program_run,--wrap=xd_shader',
  dependencies: [support, internals],
)
rig_env = ['XD_MODULE_PATH=' + lib_folder]
routing = executable('routing', 'routing.c', dependencies: rig)

life = executable('life', '../guest/life.c', c_args: paths, dependencies: rig)
foreach driver, interface : sanitised ? {} : {'old': 'vulkan', 'cuda': 'cuda'}
  env = rig_env + ['XD_TEST_DEVICE=' + interface, 'XD_GPU_SOFTWARE=1']
  env += driver == 'cuda' ? 'VK_ICD_FILENAMES=/nonexistent' : 'CUDA_VISIBLE_DEVICES='
  foreach name, words : has_driver[driver] ? {'life': [life], 'unload': [unload, libxd], 'starved': starved} : {}
    if words.length() > 0
      test(name + ' on ' + driver, on, args: [driver, stand_in, words], suite: 'gpu', priority: 1, kwargs: gpu_common,
        env: env + (name == 'starved' ? ['XD_REQUIRE_TIER=@0@-f32'.format(interface)] : []))
    endif
  endforeach
endforeach

if have_vulkan and kit == ''
  faults = executable('faults-vulkan', 'faults.c', 'inject_vulkan.c', dependencies: rig)
  routines = executable('routines-vulkan', 'routines.c', 'inject_vulkan.c', dependencies: rig)
  vulkan = executable('vulkan', 'vulkan.c', link_args: '-Wl,--wrap=xd_vk_load', dependencies: rig)
  foreach driver, names : {'old': {'faults': faults, 'routines': routines, 'vulkan': vulkan}, 'new': {'routing': routing}}
    foreach name, program : has_driver[driver] ? names : {}
      test(name + ' on ' + driver, on, args: [driver, '', program], env: rig_env + vulkan_env, suite: 'gpu', kwargs: gpu_common)
    endforeach
  endforeach
endif

if not have_cuda
  subdir_done()
endif
with_stand_in = declare_dependency(link_with: stand_in_driver, dependencies: cuda_headers)
foreach name, program : {
  'routing': routing,
  'faults': executable('faults-cuda', 'faults.c', 'inject_cuda.c', dependencies: [rig, with_stand_in]),
  'routines': executable('routines-cuda', 'routines.c', 'inject_cuda.c', dependencies: [rig, with_stand_in]),
  'streams and counters': executable('cuda', 'cuda.c', dependencies: [rig, with_stand_in]),
}
  # Early, or a long one ends the run alone.
  test(name + ' on cuda', on, args: ['cuda', stand_in, program], env: rig_env + ['XD_TEST_DEVICE=cuda'], suite: 'gpu',
    priority: 1, kwargs: gpu_common)
endforeach

program = executable('stand_in', 'stand_in.c',
  c_args: '-DKERNEL_FOLDER="@0@"'.format(meson.current_source_dir() / 'kernels'),
  link_with: stand_in_targets,
  dependencies: [support, xd_dep, cuda_headers],
)
test('stand-in', program, env: stand_in_env, suite: 'gpu', kwargs: common)

foreach architecture : sanitised ? [] : ['75', '80', '90', '120']
  test('cubins for sm_' + architecture, on, suite: architecture == '90' ? 'gpu' : ['gpu', 'long'], kwargs: gpu_common,
    args: ['cuda', stand_in, meson.current_source_dir() / 'cubins.sh', architecture, programs['shapes']])
endforeach

# The toolkit's stub has the driver's soname but not its file's name.
stub = cuda_root / 'lib64' / 'stubs' / 'libcuda.so'
if fs.exists(stub) and not sanitised
  test('the stub driver', programs['absent'], env: ['LD_PRELOAD=' + stub, 'XD_TEST_REASON=stub'], suite: 'gpu', kwargs: common)
endif
