# Stand-ins for the CUDA driver, NVRTC and cuBLAS, for machines with no GPU. Never installed.
cuda_major = cc.get_define('CUDA_VERSION', prefix: '#include <cuda.h>', dependencies: cuda_headers).to_int() / 1000
real_nvrtc = ''
foreach folder : ['lib', 'lib64']
  candidate = cuda_root / folder / 'libnvrtc.so.@0@'.format(cuda_major)
  real_nvrtc = fs.exists(candidate) ? candidate : real_nvrtc
endforeach

# The stand-ins run where they are built, so they may use its FMA instructions: the C library's fma is slow.
stand_in_args = []
if cpu == 'x86_64' and not meson.is_cross_build()
  probe = 'int main(void) { return !(__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")); }'
  stand_in_args = cc.run(probe, name: 'AVX2 and FMA').returncode() == 0 ? ['-mavx2', '-mfma'] : []
endif

stand_in_options = {
  'include_directories': private_include,
  'dependencies': [cuda_headers, system_deps],
  'link_args': ['-Wl,-z,nodelete', '-Wl,--version-script=' + meson.current_source_dir() / 'exports.map'],
  'link_depends': 'exports.map',
  'override_options': ['optimization=3'],
}

stand_in_driver = shared_library('cuda',
  'control.c',
  'driver/blas.c',
  'driver/capture.c',
  'driver/context.c',
  'driver/device.c',
  'driver/errors.c',
  'driver/graph.c',
  'driver/memory.c',
  'driver/modules.c',
  'driver/objects.c',
  'driver/queue.c',
  'driver/streams.c',
  'heap.c',
  'ptx/parse/declarations.c',
  'ptx/parse/lexer.c',
  'ptx/parse/opcodes.c',
  'ptx/parse/rank.c',
  'ptx/parse/statements.c',
  'ptx/run/access.c',
  'ptx/run/arithmetic.c',
  'ptx/run/exchange.c',
  'ptx/run/launch.c',
  'ptx/run/shared.c',
  'ptx/run/tensor.c',
  'ptx/run/traffic.c',
  'ptx/run/warp.c',
  # Like a real driver, it shows a sanitiser only its calls to libc. Instrumented, it takes minutes.
  c_args: stand_in_args + ['-fno-semantic-interposition', '-fno-sanitize=all'],
  soversion: 1,
  kwargs: stand_in_options,
)
stand_in_nvrtc = shared_library('nvrtc', 'nvrtc.c',
  c_args: '-DREAL_NVRTC="@0@"'.format(real_nvrtc),
  link_with: stand_in_driver,
  soversion: cuda_major,
  kwargs: stand_in_options,
)
stand_in_cublas = shared_library('cublas', 'cublas.c', 'getrf.c', 'lists.c',
  link_with: stand_in_driver,
  soversion: cuda_major,
  kwargs: stand_in_options,
)

stand_in_folder = meson.current_build_dir()
stand_in_targets = [stand_in_driver, stand_in_nvrtc, stand_in_cublas]
stand_in_env = ['CUDA_PATH=' + stand_in_folder, 'LD_LIBRARY_PATH=' + stand_in_folder]
