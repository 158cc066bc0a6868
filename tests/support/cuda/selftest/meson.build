program = executable('stand_in', 'capture.c', 'driver.c', 'fixture.c', 'interpreter.c',
  c_args: '-DKERNEL_FOLDER="@0@"'.format(meson.current_source_dir() / 'kernels'),
  link_with: stand_in_targets,
  dependencies: [support, xd_dep, cuda_headers],
)
test('stand-in', program, env: stand_in_env, suite: 'gpu', kwargs: common)
