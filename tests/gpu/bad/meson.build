# Real kernels with a fault each, for the probe to reject.
bad = []
if have_vulkan and kit == ''
  bad += custom_target(input: shader_folder / 'vulkan' / 'df64.comp', output: 'df64.spv',
    command: [compile_glsl, '-DPRECISE=', '-DBITS=64', '@INPUT@', '-o', '@OUTPUT@'], depend_files: glsl_includes)
endif
if have_coopmat and kit == ''
  zeros = custom_target(input: shader_folder / 'vulkan' / 'coopmat.comp', output: 'zeros.comp', capture: true,
    command: ['sed', 's/coopMatMulAdd(a, b, sum)/zero_fragment()/', '@INPUT@'])
  bad += custom_target(input: zeros, output: 'coopmat.spv',
    command: [compile_glsl, '-DBITS=32', '@INPUT@', '-o', '@OUTPUT@'], depend_files: glsl_includes)
endif
foreach name : ['dmma', 'tile']
  bad += custom_target(input: [name + '.sed', shader_folder / 'cuda' / name + '.cu'], output: name + '.cu',
    command: ['sed', '-f', '@INPUT@'], capture: true)
endforeach
foreach name, module : {'fft': 'fft', 'gemv': 'gemv32'}
  bad += custom_target(input: ['routine.sed', shader_folder / 'cuda' / name + '.cu'], output: name + '.cu',
    command: ['sed', '-f', '@INPUT@'], capture: true)
  if have_vulkan and kit == ''
    source = custom_target(input: ['routine.sed', shader_folder / 'vulkan' / name + '.comp'], output: name + '.comp',
      command: ['sed', '-f', '@INPUT@'], capture: true)
    bad += custom_target(input: source, output: module + '.spv',
      command: [compile_glsl, '-DBITS=32', '@INPUT@', '-o', '@OUTPUT@'], depend_files: glsl_includes)
  endif
endforeach
bad_shaders = custom_target(output: 'table.c', command: [embed, 'bad_shaders', bad], capture: true)
