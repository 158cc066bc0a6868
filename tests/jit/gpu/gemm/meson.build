foreach name : ['parity', 'fused', 'precision', 'resident', 'shapes']
  programs += {name: executable(name, name + '.c', dependencies: [support, xd_dep, system_deps])}
endforeach

if has_driver['cuda'] and has_driver['new']
  test('parity', on, args: ['new,cuda', stand_in, programs['parity']], suite: ['gpu', 'hardware'], kwargs: gpu_common)
else
  test('parity', skip, args: ['parity', 'needs CUDA and Vulkan, and no sanitiser'], suite: ['gpu', 'hardware'])
endif

test('GPU plans within limits', executable('limits', 'limits.c', cpuid_source, dependencies: [support, internals]), suite: 'units', kwargs: common)
