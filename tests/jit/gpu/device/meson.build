foreach name : ['absent', 'caps', 'memory']
  programs += {name: executable(name, name + '.c', dependencies: [support, xd_dep])}
endforeach

test('no driver', programs['absent'], suite: 'api', kwargs: common)
test('ranks', executable('ranks', 'ranks.c', cpuid_source, dependencies: [support, internals]), suite: 'api', kwargs: common)
program = executable('exit', 'exit.c', cpuid_source, export_dynamic: true, link_args: '-Wl,--wrap=atexit',
  dependencies: [support, internals])
test('exit', program, args: shared_module('compiler', 'compiler.c'), suite: 'api', kwargs: common)
if has_driver['cuda'] and has_driver['new'] and have_coopmat
  test('caps', on, args: ['new,cuda', stand_in, programs['caps']], suite: 'gpu', kwargs: gpu_common)
else
  test('caps', skip, args: ['caps', 'needs CUDA and vulkan-coopmat, and no sanitiser'], suite: 'gpu')
endif
