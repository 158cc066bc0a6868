best = executable('best', 'best.c', dependencies: [support, xd_dep])
test('best', best, env: threads_env, suite: 'api', kwargs: common)

foreach name : ['arguments', 'type_arguments', 'explain', 'family', 'load', 'limits']
  program = executable(name, name + '.c', dependencies: [support, xd_dep])
  test(name, program, env: threads_env, suite: 'api', kwargs: common)
endforeach

starved = []
foreach name : ['memory', 'starved']
  if sanitised or (name == 'starved' and not cc.has_function('_dl_find_object'))
    test(name, skip, args: [name, 'needs the allocator of glibc 2.35, which a sanitiser replaces'], suite: 'api')
    continue
  endif
  # Without builtins, or the compiler would turn the test's malloc and memset into a call of calloc.
  program = executable(name, name + '.c', c_args: '-fno-builtin', dependencies: [support, workloads])
  test(name, program, env: no_gpu_env, suite: 'api', kwargs: common)
  starved += name == 'starved' ? [program] : []
endforeach

program = executable('libxs_names', 'libxs_names.c', include_directories: compat_include, dependencies: xd_dep)
test('LIBXS names', program, suite: 'api', kwargs: common)

foreach name : ['stack', 'gradient', 'operator']
  program = executable(name, examples / name + '.c', c_args: '-Wno-unknown-pragmas', dependencies: [xd_dep, libm, openmp])
  test(name + '.c', program, env: threads_env, suite: 'examples', kwargs: common)
endforeach

# The drop-in supplies the tutorial's dgemm_, so that the test needs no other BLAS.
program = executable('tutorial', examples / 'tutorial.c', link_with: libxdblas, dependencies: [xd_dep, libm])
test('tutorial.c', program, env: threads_env, suite: 'examples', kwargs: common)
test('tutorial.md', find_program('../../quoted_code.sh'), suite: 'examples',
  args: [meson.project_source_root() / 'docs' / 'tutorial.md', examples / 'tutorial.c'])

# The tutorial's code is in tutorial.c.
reference_pages = []
foreach name : ['api', 'best', 'device', 'epilogues', 'fortran', 'gpu', 'operators', 'plans', 'providers', 'solves', 'syrk', 'threads', 'types']
  reference_pages += meson.project_source_root() / 'docs' / name + '.md'
endforeach
extract_fragments = [find_program('awk'), '-f', files('../../fragments.awk')]
fragments = custom_target(output: 'fragments.inc', input: reference_pages, command: [extract_fragments, '-v', 'language=c', '@INPUT@'], capture: true)
program = executable('fragments', 'fragments.c', fragments, dependencies: [support, xd_dep],
  c_args: ['-Wno-shadow', '-Wno-unused', '-Wno-sign-conversion'])
test('C in the manual', program, env: threads_env, suite: 'examples', kwargs: common)
