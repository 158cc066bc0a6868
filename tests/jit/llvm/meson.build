test('plans', executable('plans', 'plans.c', cpuid_source, dependencies: [support, internals]), suite: 'units', kwargs: common)

if have_llvm
  test('code pool', executable('code_pool', 'code_pool.c', code_pool_source, dependencies: [support, xd_dep]), suite: 'units', kwargs: common)
else
  test('code pool', skip, args: ['code pool', 'xd was built without LLVM'], suite: 'units')
endif

spills = executable('spills', 'spills.c', cpuid_source, dependencies: [support, internals])
foreach isa : isas.keys()
  if isa in ['avx512', 'avx2', 'neon'] and have_llvm
    test('spills ' + isa, spills, args: isa, env: ['XD_MODULE_PATH=' + lib_folder], suite: ['units', 'alike'], kwargs: common)
  elif isa in ['avx512', 'avx2', 'neon']
    test('spills ' + isa, skip, args: ['spills ' + isa, 'xd was built without LLVM'], suite: 'units')
  endif
endforeach

vulkan = dependency('vulkan', method: 'pkg-config', required: false)
if vulkan.found() and not sanitised
  program = executable('lavapipe', 'lavapipe.c', dependencies: [support, xd_dep, vulkan])
  test('lavapipe', program, env: ['MESA_SHADER_CACHE_DISABLE=true'], suite: 'api', kwargs: common)
else
  test('lavapipe', skip, args: ['lavapipe', 'needs libvulkan-dev, and no sanitiser'], suite: 'api')
endif

if have_llvm and not sanitised and not meson.is_cross_build()
  test('symbols', find_program('symbols.sh'), args: executable('faulting', 'faulting.c', dependencies: xd_dep), suite: 'api', kwargs: common)
else
  test('symbols', skip, args: ['symbols', 'needs LLVM, a native build and no sanitiser'], suite: 'api')
endif
