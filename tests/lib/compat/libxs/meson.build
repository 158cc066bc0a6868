# installed.sh builds the same clients against an installed prefix.
program = executable('libxs_client', 'client.c', include_directories: libxs_include, link_with: libxs_thin, dependencies: xd_dep)
test('stand-in for LIBXS', program, suite: 'compat', kwargs: common)
if have_fortran
  program = executable('libxs_fortran_client', 'client.f90', include_directories: libxs_fortran.private_dir_include(),
    link_with: [libxs_thin, libxd])
  test('stand-in for LIBXS in Fortran', program, suite: 'compat', kwargs: common)
else
  test('stand-in for LIBXS in Fortran', skip, args: ['LIBXS in Fortran', 'xd was built without Fortran'], suite: 'compat')
endif
