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

subdir('support')

# For the examples, which are hosts with threads of their own. TSan cannot follow the runtime.
# Tried directly, because Meson 1.0 rejects versions of OpenMP that it has not heard of.
openmp = dependency('', required: false)
if get_option('b_sanitize') != 'thread' and cc.links(
  '#include <omp.h>\nint main(void) { return omp_in_parallel(); }', args: '-fopenmp', name: 'OpenMP')
  openmp = declare_dependency(compile_args: '-fopenmp', link_args: '-fopenmp')
endif

# More threads than cores, so that uneven splits occur. OpenMP's threads sleep rather than spin.
threads_env = ['XD_NUM_THREADS=4', 'OMP_WAIT_POLICY=passive']
# These tests are about the CPU, whatever else the machine has.
no_gpu_env = ['XD_GEMM_GPU_THRESHOLD=1000000000000000']
threads_env += no_gpu_env
common = {'depends': [llvm_module, stale_copy], 'timeout': 3000}
skip = find_program('skip.sh')
# Tests compile their kernels, and leave the user's cache alone. The cache's tests use folders of their own.
add_test_setup('plain', env: ['XD_CACHE=0'], is_default: not meson.is_subproject())

shared_llvm = have_llvm ? llvm_libdir / 'libLLVM.so' : ''
paths = ['-DSTALE_MODULE_FOLDER="@0@"'.format(stale_folder), '-DSHARED_LLVM="@0@"'.format(shared_llvm)]
blas = cc.find_library('blas', required: false)
examples = meson.project_source_root() / 'docs' / 'examples'

# The programs that test whichever tier XD_REQUIRE_TIER names, by name. jit/gpu runs them again on GPUs.
tier_suites = {}

# The order matters: a folder may use the programs and variables of the folders listed before it.
subdir('registry')
subdir('registry/base')
subdir('registry/cache')
subdir('registry/policy')
subdir('registry/problem')
subdir('lib/api')
subdir('lib/tiers')
subdir('lib/bound')
subdir('lib/compat/xsmm')
subdir('lib/blas')
subdir('lib/fortran')
subdir('lib/compat/libxs')
subdir('lib/python')
subdir('lib/solve')
subdir('lib/stack')
subdir('guest')
subdir('fuzz')
subdir('jit/llvm')
subdir('jit/gpu')
subdir('jit/cuda')
subdir('jit/vulkan')
subdir('tools')
if have_cuda
  subdir('support/cuda/selftest')
else
  test('stand-in', skip, args: ['stand-in', 'xd was built without CUDA'], suite: 'gpu')
endif

test('layers', find_program('layers.sh'), args: meson.project_source_root(), suite: 'tree')
test('exports', find_program('exports.sh'), suite: 'tree',
  args: [meson.project_source_root() / 'include', libxd, llvm_module])
