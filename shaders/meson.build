embed = find_program('embed.sh')
shader_folder = meson.current_source_dir()
common_shaders = files(
  'common/arguments.h',
  'common/binary32.h',
  'common/complex.h',
  'common/constants.h',
  'common/epilogue.h',
  'common/fft.h',
  'common/gemv.h',
  'common/half.h',
  'common/job.h',
  'common/matrix.h',
  'common/multiply.h',
  'common/panel.h',
  'common/real.h',
  'common/scan.h',
  'common/stack.h',
  'common/strips.h',
  'common/tile.h',
)
embedded = []

if have_cuda
  embedded += common_shaders + files('cuda/complex.cu', 'cuda/dmma.cu', 'cuda/fft.cu', 'cuda/gemv.cu', 'cuda/prelude.cuh', 'cuda/scan.cu', 'cuda/stack.cu', 'cuda/stack_complex.cu', 'cuda/tile.cu', 'cuda/wmma.cu')
  embedded += files('cuda/factor.cuh', 'cuda/operator.cu', 'cuda/solve.cu', 'cuda/sweep.cuh')
endif

have_coopmat = false
if have_vulkan
  # Name, source and bits of each module.
  modules = {
    'tile32': ['tile', 32],
    'tile64': ['tile', 64],
    'complex32': ['complex', 32],
    'complex64': ['complex', 64],
    'stack32': ['stack', 32],
    'stack64': ['stack', 64],
    'stack_complex32': ['stack_complex', 32],
    'stack_complex64': ['stack_complex', 64],
    'scan32': ['scan', 32],
    'scan64': ['scan', 64],
    'gemv32': ['gemv', 32],
    'gemv64': ['gemv', 64],
    'fft': ['fft', 32],
    'df64': ['df64', 64],
    'coopmat': ['coopmat', 32],
  }
  glsl_includes = common_shaders + files('vulkan/binary64.glsl', 'vulkan/halves.glsl', 'vulkan/native.glsl', 'vulkan/prelude.glsl', 'vulkan/wide.glsl')
  if kit == ''
    compile_glsl = [glslang, '--quiet', '--target-env', 'vulkan1.2', '-I' + shader_folder]
    have_coopmat = run_command(compile_glsl, '-DBITS=32', files('vulkan/coopmat.comp'), '-o', '/dev/null', check: false).returncode() == 0
  else
    have_coopmat = fs.exists(kit / 'coopmat.spv')
  endif
  if not have_coopmat
    warning('vulkan-coopmat is left out: this glslang does not know GL_KHR_cooperative_matrix')
  endif
  foreach name, row : modules
    if name == 'coopmat' and not have_coopmat
      continue
    elif kit != ''
      embedded += files(kit / name + '.spv')
    else
      embedded += custom_target(
        input: 'vulkan' / row[0] + '.comp',
        output: name + '.spv',
        command: [compile_glsl, '-DBITS=@0@'.format(row[1]), '@INPUT@', '-o', '@OUTPUT@'],
        depend_files: glsl_includes,
      )
    endif
  endforeach
endif

shader_table = custom_target(output: 'table.c', command: [embed, 'xd_shaders', embedded], capture: true)
