# PREFIX/compat/libxs, a prefix of its own that builds find as LIBXS.
libxs_prefix = 'compat' / 'libxs'
libxs_headers = libxs_prefix / 'include' / 'libxs'
libxs_lib = libxs_prefix / 'lib'
libxs_include = include_directories('include')

libxs_parts = [static_library('libxs_c', 'helpers.c', 'start.c', include_directories: [libxs_include, public_include])]
if have_fortran
  libxs_fortran = static_library('libxs_fortran', 'libxs.f90', 'libxs_jit.F', fortran_args: fortran_args, link_with: libxd_fortran)
  libxs_parts += [libxs_fortran, libxd_fortran]
  foreach name : ['libxs.mod', 'libxs_jit.mod']
    custom_target('stand-in ' + name, output: name,
      command: ['cp', libxs_fortran.full_path() + '.p' / name, '@OUTPUT@'],
      depends: libxs_fortran,
      install: true,
      install_dir: libxs_headers,
    )
  endforeach
endif

# pkg-config and CMake link the first with libxd.so, so that a process has one xd. The second holds all of xd,
# for a Makefile that names lib/libxs.a and nothing else.
libxs_thin = static_library('xd_libxs', link_whole: libxs_parts, install: true, install_dir: libxs_lib)
libxs_whole = static_library('xs', cpuid_source, link_whole: [libxs_parts, core, kernels],
  install: true, install_dir: libxs_lib, kwargs: hidden)

install_subdir('include/libxs', install_dir: libxs_prefix / 'include')
install_data('libxs.f90', 'libxs_jit.F', install_dir: libxs_headers)
install_symlink('xd', pointing_to: '../../..' / get_option('includedir') / 'xd', install_dir: libxs_prefix / 'include')
# Such a Makefile also takes the prefix itself for the folder of headers. Meson wants each link's target first.
install_symlink('libxs', pointing_to: 'include/libxs', install_dir: libxs_prefix)
install_symlink('xd', pointing_to: 'include/xd', install_dir: libxs_prefix)

libxs_values = {
  'version': '1.0.0',  # the release of LIBXS whose names these are
  'fortran': have_fortran ? 'ON' : 'OFF',
  'xd_libdir': '../..' / get_option('libdir'),
  'xd_libdir_pc': '${prefix}/../..' / get_option('libdir'),
}
# DBCSR asks for the last two names first, and must not find a real LIBXS under them.
with_libxd = '-lxd_libxs -L${xd_libdir} -Wl,-rpath,${xd_libdir} -lxd'
foreach name, libraries : {'libxs': with_libxd, 'libxs-shared': with_libxd, 'libxs-static': ' '.join('-lxs', static_needs)}
  configure_file(input: 'libxs.pc.in', output: name + '.pc', configuration: libxs_values + {'libraries': libraries},
    format: 'cmake@', install_dir: libxs_lib / 'pkgconfig')
endforeach
foreach template, name : {'libxsConfig.cmake.in': 'libxsConfig.cmake', '../../cmake/xd-config-version.cmake.in': 'libxsConfigVersion.cmake'}
  configure_file(input: template, output: name, configuration: libxs_values, format: 'cmake@', install_dir: libxs_lib / 'cmake' / 'libxs')
endforeach
