test('shape lists', executable('shape_lists', 'shape_lists.c', dependencies: [support, tools_dep]), suite: 'tools')
test('matrix files', executable('matrix_files', 'matrix_files.c', dependencies: [support, tools_dep]), suite: 'tools')
command_test = find_program('command.sh')
if have_llvm and have_cache and get_option('trace')
  test('command', command_test, args: [command, 'cpu', libxdblas, blas_client], suite: ['tools', 'large'], kwargs: common)
  if have_cuda and not sanitised
    test('command on cuda', on, args: ['cuda', stand_in, command_test.full_path(), command, 'cuda'], suite: 'gpu', kwargs: gpu_common)
  else
    test('command on cuda', skip, args: ['command on cuda', 'needs CUDA, and no sanitiser'], suite: 'gpu')
  endif
else
  test('command', skip, args: ['command', 'needs LLVM, the cache and tracing'], suite: 'tools')
endif
test('demo', demo, suite: 'tools', kwargs: common)
test('bench', bench, suite: 'tools', kwargs: common,
  args: ['--shape', '7x5x6', '--peers', '/nonexistent', '--json', meson.current_build_dir() / 'bench.json',
    '--svg', meson.current_build_dir() / 'bench.svg', 'small', 'cold', 'stream', 'packed', 'stiffness', 'dispatch', 'complex', 'f16', 'i8', 'gemv', 'distances', 'fft'])
