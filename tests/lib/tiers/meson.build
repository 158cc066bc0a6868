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

foreach name : ['conformance', 'batches', 'syrk', 'epilogues', 'types', 'complex_syrk', 'vectors', 'properties']
  suite = static_library(name, name + '.c', dependencies: support)
  program = executable(name, link_whole: suite, dependencies: [support, xd_dep])
  tier_suites += {name: program}
  if wide.length() > 0
    wide_program = executable(name + '-wide', '../../support/wide/cpuid.c',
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
          env: env + light + ['XD_REQUIRE_ISA=' + isa], suite: ['tiers'] + alike + (tier == 'llvm' and light.length() > 0 ? ['large'] : []),
          kwargs: common)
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
      test(title, skip, args: [title, 'needs libsimde-dev and cmocka, and no sanitiser'], suite: 'emulated')
    endif
    title = ' '.join(name, tier, 'without FMA')
    if name != 'conformance'
      continue
    elif qemu.found() and not sanitised
      test(title, qemu, args: ['-cpu', 'Nehalem', program], suite: ['emulated'] + (tier == 'llvm' ? ['long'] : []), kwargs: common,
        env: env + ['XD_TEST_LIGHT=1', 'XD_REQUIRE_ISA=scalar'])
    else
      test(title, skip, args: [title, 'needs qemu-user, and no sanitiser'], suite: 'emulated')
    endif
  endforeach
endforeach

# The suites above use the machine's best dot-product instructions. These runs name each one, and so show which it lacks.
instructions = {'vnni': 'vpdpbusd', 'madd': 'vpmaddwd', 'bf16': 'vdpbf16ps', 'sdot': 'sdot', 'none': ''}
foreach name : dots.keys()
  isa = name.split('_')[0]
  dot = name.split('_')[1]
  foreach tier : ['generic', 'llvm']
    test(' '.join('types', tier, isa, dot), tier_suites['types'], suite: ['tiers', 'alike'] + (tier == 'llvm' ? ['large'] : []), kwargs: common, env: threads_env + [
      'XD_REQUIRE_TIER=' + tier,
      'XD_REQUIRE_ISA=' + isa,
      'XD_TEST_DOT=' + instructions[dot],
      'XD_DOT=@0@'.format((dot not in ['madd', 'none']).to_int()),
    ])
  endforeach
endforeach

candidates_env = threads_env + ['XD_REQUIRE_TIER=llvm', 'XD_MODULE_PATH=' + lib_folder]
program = executable('candidates', 'candidates.c', cpuid_source, dependencies: [support, internals])
foreach isa : isas.keys()
  if isa != 'unfused'
    light = isa == 'scalar' and isas.keys().length() > 1 ? ['XD_TEST_LIGHT=1'] : []
    test('candidates ' + isa, program, env: candidates_env + light + ['XD_REQUIRE_ISA=' + isa], suite: ['tiers', 'alike'], kwargs: common)
  endif
endforeach
if wide.length() > 0
  program = executable('candidates-wide', 'candidates.c', '../../support/wide/cpuid.c', c_args: '-DEMULATES_AVX512',
                       link_with: [core, wide], dependencies: support)
  test('candidates avx512 on avx2', program, env: candidates_env + ['XD_REQUIRE_ISA=avx512'], suite: ['emulated', 'long'], kwargs: common)
elif cpu == 'x86_64'
  test('candidates avx512 on avx2', skip, args: ['candidates avx512 on avx2', 'needs libsimde-dev and cmocka, and no sanitiser'], suite: ['emulated', 'long'])
endif

fft = executable('fft', 'fft.c', dependencies: [support, xd_dep])
tier_suites += {'fft': fft}
foreach isa : cpu == 'x86_64' ? ['avx2', 'scalar'] : ['scalar']  # each ISA that the FFT is built for
  test('fft ' + isa, fft, env: ['XD_REQUIRE_TIER=generic', 'XD_REQUIRE_ISA=' + isa], suite: 'tiers', kwargs: common)
endforeach

modes = executable('modes', 'modes.c', dependencies: [support, xd_dep])
foreach isa : isas.keys()
  if isa != 'unfused'
    test('modes ' + isa, modes, env: no_gpu_env + ['XD_REQUIRE_ISA=' + isa], suite: ['api', 'alike'], kwargs: common)
  endif
endforeach

program = executable('any_ld', 'any_ld.c', dependencies: [support, xd_dep])
foreach isa : isas.keys()
  if isa != 'unfused'
    test('any_ld ' + isa, program, env: threads_env + ['XD_REQUIRE_TIER=llvm', 'XD_REQUIRE_ISA=' + isa], suite: ['tiers', 'alike'], kwargs: common)
  endif
endforeach

program = executable('long_batches', 'long_batches.c', dependencies: [support, xd_dep])
test('long batches', program, env: threads_env, suite: 'api', kwargs: common)

program = executable('promotion', 'promotion.c', dependencies: [support, xd_dep])
test('promotion', program, env: threads_env, suite: 'api', kwargs: common)

subdir('provider')
