if have_cuda
  program = executable('cublas_graph', 'cublas_graph.c', dependencies: [support, xd_dep, cuda_headers, system_deps])
  test('graph of cuBLAS calls', on, args: ['cuda', stand_in, program], env: ['XD_REQUIRE_TIER=cublas'], suite: ['gpu', 'hardware'], kwargs: gpu_common)
  program = executable('released', 'released.c', dependencies: [support, xd_dep, cuda_headers, system_deps])
  test('released context', on, args: ['cuda', stand_in, program], env: ['VK_ICD_FILENAMES=/nonexistent'], suite: ['gpu', 'hardware'], kwargs: gpu_common)
endif

if not (can_use_fixture and have_cuda)
  test('streams, cubins and the stub driver', skip, args: ['streams, cubins and the stub driver', 'they need CUDA and tracing'], suite: 'gpu')
  subdir_done()
endif

program = executable('cuda', 'cuda.c', dependencies: [fixture, with_stand_in])
test('streams and counters on cuda', on, args: ['cuda', stand_in, program], env: fixture_env + ['XD_TEST_DEVICE=cuda'], suite: 'gpu',
  priority: 1, kwargs: gpu_common)
foreach name : ['graphs', 'planted', 'toolkits']
  test(name + ' on cuda', on, args: ['cuda', stand_in, executable(name, name + '.c', dependencies: [fixture, with_stand_in])],
    env: fixture_env + ['XD_TEST_DEVICE=cuda'], suite: 'gpu', kwargs: gpu_common)
endforeach
test('captured plans on cuda', on, args: ['cuda', stand_in, executable('plans', 'plans.c', dependencies: [stack_fixture, fixture, with_stand_in])],
  env: fixture_env + stack_env + ['XD_TEST_DEVICE=cuda'], suite: 'gpu', kwargs: gpu_common)

program = executable('specialised', 'specialised.c', inject_cuda, dependencies: [fixture, with_stand_in])
test('specialised kernels on cuda', on, args: ['cuda', stand_in, program], env: fixture_env + ['XD_TEST_DEVICE=cuda'], suite: 'gpu',
  kwargs: gpu_common)

if sanitised
  test('cubins', skip, args: ['cubins', 'no sanitiser sees the kernels'], suite: 'gpu')
endif
foreach architecture : sanitised ? [] : ['75', '80', '90', '120']
  test('cubins for sm_' + architecture, on, suite: architecture == '90' ? 'gpu' : ['gpu', 'long'], env: ['XD_TEST_SLOW_KERNELS=1'], kwargs: gpu_common,
    args: ['cuda', stand_in, meson.current_source_dir() / 'cubins.sh', architecture, programs['shapes']])
endforeach

# The toolkit's stub has the driver's soname but not its file's name.
stub = cuda_root / 'lib64' / 'stubs' / 'libcuda.so'
if fs.exists(stub) and not sanitised
  test('the stub driver', programs['absent'], env: ['LD_PRELOAD=' + stub, 'XD_TEST_REASON=stub'], suite: 'gpu', kwargs: common)
else
  test('the stub driver', skip, args: ['the stub driver', 'needs the stub in the CUDA toolkit, and no sanitiser'], suite: 'gpu')
endif
