if get_option('bare_tests')
  cmocka = declare_dependency(include_directories: 'support/bare')
else
  cmocka = dependency('cmocka',
    required: get_option('tests'),
    allow_fallback: get_option('tests').enabled(),
  )
endif
if not cmocka.found()
  subdir_done()
endif

sanitised = get_option('b_sanitize') != 'none'
test_args = [
  '-DXD_LLVM=@0@'.format(have_llvm.to_int()),
  '-DXD_CACHE=@0@'.format(have_cache.to_int()),
  '-DXD_SANITISED=@0@'.format(sanitised.to_int()),
]
support = declare_dependency(
  link_with: static_library('support',
    'support/matrix.c',
    'support/mirror.c',
    'support/oracle.c',
    'support/pinned.c',
    'support/problem.c',
    'support/subject.c',
    'support/test.c',
    'support/typed.c',
    'support/update.c',
    get_option('bare_tests') ? 'support/bare/cmocka.c' : [],
    c_args: test_args,
    dependencies: cmocka,
    include_directories: private_include,
  ),
  compile_args: test_args,
  dependencies: [cmocka, system_deps],
  include_directories: private_include,
)
internals = declare_dependency(link_with: [core, kernels])
subdir('support/stale')

# For the examples, which are hosts with threads of their own. TSan cannot follow the runtime.
# Tried directly, because Meson 1.0 rejects versions of OpenMP that it has not heard of.
openmp = dependency('', required: false)
if get_option('b_sanitize') != 'thread' and cc.links(
  '#include <omp.h>\nint main(void) { return omp_in_parallel(); }', args: '-fopenmp', name: 'OpenMP')
  openmp = declare_dependency(compile_args: '-fopenmp', link_args: '-fopenmp')
endif

# More threads than cores, so that uneven splits occur. Those of OpenMP sleep rather than spin.
threads_env = ['XD_NUM_THREADS=4', 'OMP_WAIT_POLICY=passive']
# These tests are about the CPU, whatever else the machine has.
no_gpu_env = ['XD_GEMM_GPU_THRESHOLD=1000000000000000']
threads_env += no_gpu_env
common = {'depends': [llvm_module, stale_copy], 'timeout': 3000}
skip = find_program('skip.sh')
# Tests compile their kernels, and leave the user's cache alone. Those of the cache have their own.
add_test_setup('plain', env: ['XD_CACHE=0'], is_default: not meson.is_subproject())

# The 512-bit kernels on a CPU with AVX2: generated ones legalised, the generic one through SIMDe.
wide = []
if cpu == 'x86_64' and not sanitised and not get_option('bare_tests') and cc.has_header('simde/x86/avx512.h')
  foreach name, library : kernel_libraries
    wide += not name.startswith('avx512_f') ? library : static_library('wide_' + name, kernel_template,
      c_args: kernel_args[name] + ['-mavx2', '-mfma', '-Wno-psabi', '-include', 'tests/support/wide/intrinsics.h'],
      include_directories: private_include,
      override_options: ['optimization=1'],
    )
  endforeach
endif
has_avx512 = wide.length() > 0 and cc.get_define('__AVX512VL__', args: '-march=native') != ''
qemu = find_program('qemu-x86_64', required: false)

if have_cuda
  subdir('support/cuda')
endif

tier_suites = {}
foreach name : ['conformance', 'batches', 'updates', 'epilogues', 'types', 'complex_updates', 'vectors', 'properties']
  suite = static_library(name, name + '.c', dependencies: support)
  program = executable(name, link_whole: suite, dependencies: [support, xd_dep])
  tier_suites += {name: program}
  if wide.length() > 0
    wide_program = executable(name + '-wide', 'support/wide/cpuid.c',
      link_whole: suite,
      link_with: [core, wide],
      dependencies: support,
    )
  endif
  foreach tier : ['generic', 'llvm']
    env = threads_env + ['XD_REQUIRE_TIER=' + tier]
    foreach isa : isas.keys()
      if isa != 'unfused'
        light = isa == 'scalar' and isas.keys().length() > 1 ? ['XD_TEST_LIGHT=1'] : []
        # TSan sees nothing in generated code, and the same threads on every ISA.
        alike = tier == 'llvm' and name != 'batches' or light.length() > 0 ? ['alike'] : []
        test(' '.join(name, tier, isa), program,
          env: env + light + ['XD_REQUIRE_ISA=' + isa], suite: ['tiers'] + alike, kwargs: common)
      endif
    endforeach
    if cpu != 'x86_64'
      continue
    endif
    title = ' '.join(name, tier, 'avx512 on avx2')
    if wide.length() > 0
      # Generated code for AVX-512 is slow to legalise, and the other suites cover its plans.
      again = has_avx512 or (tier == 'llvm' and name == 'conformance') ? ['long'] : []
      test(title, wide_program, suite: ['emulated'] + again, kwargs: common,
        env: env + ['XD_REQUIRE_ISA=avx512', 'XD_MODULE_PATH=' + lib_folder])
    else
      test(title, skip, args: [title, 'needs libsimde-dev, and no sanitiser'], suite: 'emulated')
    endif
    title = ' '.join(name, tier, 'without FMA')
    if name != 'conformance' or sanitised
      continue
    elif qemu.found()
      test(title, qemu, args: ['-cpu', 'Nehalem', program], suite: ['emulated'] + (tier == 'llvm' ? ['long'] : []), kwargs: common,
        env: env + ['XD_TEST_LIGHT=1', 'XD_REQUIRE_ISA=scalar'])
    else
      test(title, skip, args: [title, 'needs qemu-user'], suite: 'emulated')
    endif
  endforeach
endforeach

# The suites above run with the best instructions of the machine. These name each, and so show which it lacks.
instructions = {'vnni': 'vpdpbusd', 'madd': 'vpmaddwd', 'bf16': 'vdpbf16ps', 'sdot': 'sdot', 'none': ''}
foreach name : dots.keys()
  isa = name.split('_')[0]
  dot = name.split('_')[1]
  foreach tier : ['generic', 'llvm']
    test(' '.join('types', tier, isa, dot), tier_suites['types'], suite: ['tiers', 'alike'], kwargs: common, env: threads_env + [
      'XD_REQUIRE_TIER=' + tier,
      'XD_REQUIRE_ISA=' + isa,
      'XD_TEST_DOT=' + instructions[dot],
      'XD_DOT=@0@'.format((dot not in ['madd', 'none']).to_int()),
    ])
  endforeach
endforeach

fft = executable('fft', 'fft.c', dependencies: [support, xd_dep])
tier_suites += {'fft': fft}
foreach isa : cpu == 'x86_64' ? ['avx2', 'scalar'] : ['scalar']  # one for each build of it
  test('fft ' + isa, fft, env: ['XD_REQUIRE_TIER=generic', 'XD_REQUIRE_ISA=' + isa], suite: 'tiers', kwargs: common)
endforeach

modes = executable('modes', 'modes.c', dependencies: [support, xd_dep])
foreach isa : isas.keys()
  if isa != 'unfused'
    test('modes ' + isa, modes, env: no_gpu_env + ['XD_REQUIRE_ISA=' + isa], suite: ['api', 'alike'], kwargs: common)
  endif
endforeach

best = executable('best', 'best.c', dependencies: [support, xd_dep])
test('best', best, env: threads_env, suite: 'api', kwargs: common)

shared_llvm = have_llvm ? llvm_libdir / 'libLLVM.so' : ''
paths = ['-DSTALE_MODULE_FOLDER="@0@"'.format(stale_folder), '-DSHARED_LLVM="@0@"'.format(shared_llvm)]
foreach name : ['arguments', 'type_arguments', 'explain', 'family', 'promotion', 'settings', 'providers', 'load']
  program = executable(name, name + '.c', c_args: paths, dependencies: [support, xd_dep])
  test(name, program, env: threads_env, suite: 'api', kwargs: common)
endforeach

cache = executable('cache', 'cache.c', dependencies: [support, xd_dep])
tier_suites += {'cache': cache}
if have_cache and have_llvm
  test('cache', cache, suite: 'api', kwargs: common)
else
  test('cache', skip, args: ['cache', 'xd was built without it, or without LLVM'], suite: 'api')
endif

subdir('registry')
test('plans', executable('plans', 'plans.c', cpuid_source, dependencies: [support, internals]), suite: 'units', kwargs: common)

starved = []
foreach name : ['memory', 'starved']
  if sanitised or (name == 'starved' and not cc.has_function('_dl_find_object'))
    test(name, skip, args: [name, 'needs the allocator of glibc 2.35, which a sanitiser replaces'], suite: 'api')
    continue
  endif
  # Without builtins, or the compiler would turn its malloc and memset into a call of calloc.
  program = executable(name, name + '.c', c_args: '-fno-builtin', dependencies: [support, xd_dep])
  test(name, program, env: no_gpu_env, suite: 'api', kwargs: common)
  starved += name == 'starved' ? [program] : []
endforeach

vulkan = dependency('vulkan', method: 'pkg-config', required: false)
if vulkan.found() and not sanitised
  program = executable('lavapipe', 'lavapipe.c', dependencies: [support, xd_dep, vulkan])
  test('lavapipe', program, env: ['MESA_SHADER_CACHE_DISABLE=true'], suite: 'api', kwargs: common)
else
  test('lavapipe', skip, args: ['lavapipe', 'needs libvulkan-dev, and no sanitiser'], suite: 'api')
endif

blas = cc.find_library('blas', required: false)
if blas.found()
  program = executable('system_blas', 'real_providers.c', c_args: '-D__BLAS', dependencies: [support, xd_dep, blas])
  test('system BLAS', program, args: 'blas', suite: 'api', kwargs: common)
else
  test('system BLAS', skip, args: ['system BLAS', 'needs libblas-dev'], suite: 'api')
endif

program = executable('libxs_names', 'libxs_names.c', include_directories: compat_include, dependencies: xd_dep)
test('LIBXS names', program, suite: 'api', kwargs: common)

examples = meson.project_source_root() / 'docs' / 'examples'
foreach name : ['stack', 'gradient']
  program = executable(name, examples / name + '.c', c_args: '-Wno-unknown-pragmas', dependencies: [xd_dep, libm, openmp])
  test(name + '.c', program, env: threads_env, suite: 'examples', kwargs: common)
endforeach
subdir('guest')
subdir('blas')
subdir('fortran')
subdir('fuzz')
subdir('gpu')

test('shape lists', executable('shape_lists', 'shape_lists.c', dependencies: [support, tools_dep]), suite: 'tools')
command_test = find_program('command.sh')
if have_llvm and have_cache and get_option('trace')
  test('command', command_test, args: [command, 'cpu', libxdblas, blas_client], suite: 'tools', kwargs: common)
  if have_cuda and not sanitised
    test('command on cuda', on, args: ['cuda', stand_in, command_test.full_path(), command, 'cuda'], suite: 'gpu', kwargs: gpu_common)
  endif
else
  test('command', skip, args: ['command', 'needs LLVM, the cache and tracing'], suite: 'tools')
endif
test('demo', demo, suite: 'tools', kwargs: common)
test('bench', bench, suite: 'tools', kwargs: common,
  args: ['--shape', '7x5x6', '--peers', '/nonexistent', '--json', meson.current_build_dir() / 'bench.json',
    '--svg', meson.current_build_dir() / 'bench.svg', 'small', 'cold', 'stream', 'packed', 'dispatch', 'complex', 'f16', 'i8', 'gemv', 'distances', 'fft'])
test('layers', find_program('layers.sh'), args: meson.project_source_root(), suite: 'tree')
test('exports', find_program('exports.sh'), suite: 'tree',
  args: [meson.project_source_root() / 'include', libxd, llvm_module])
