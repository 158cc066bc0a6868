# cmocka builds with CMake. This is as much of that as xd's tests need, for Linux.
project('cmocka', 'c', version: '1.1.8', default_options: ['c_std=gnu99', 'warning_level=0', 'werror=false'])

defines = ['-D_GNU_SOURCE']
foreach feature : ['CLOCK_REALTIME', 'GCC_THREAD_LOCAL_STORAGE', 'INTTYPES_H', 'MALLOC_H', 'SIGLONGJMP',
                   'SIGNAL_H', 'STRINGS_H', 'STRSIGNAL', 'STRUCT_TIMESPEC', 'UNISTD_H']
  defines += '-DHAVE_@0@=1'.format(feature)
endforeach

headers = include_directories('include', is_system: true)
cmocka_dep = declare_dependency(
  link_with: static_library('cmocka', 'src/cmocka.c', c_args: defines, include_directories: headers),
  include_directories: headers,
)
