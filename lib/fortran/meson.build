# Fortran 2008 has no arrays of assumed rank, so the generic calls are written once and filled in
# for addresses, and for each real or complex type and rank. Rank 0 is an element at which a block begins.
forms = {'address': {
  'what': 'addresses',
  'input': 'type(c_ptr), intent(in)',
  'output': 'type(c_ptr), intent(in)',
  'indices': 'type(c_ptr), intent(in)',
  'address': '',
  'datatype': 'untyped',
}}
foreach type, kind : {'F64': 'real(c_double)', 'F32': 'real(c_float)', 'C64': 'complex(c_double)', 'C32': 'complex(c_float)'}
  foreach rank, shape : {'0': '', '1': ', dimension(*)', '2': ', dimension(1, *)', '3': ', dimension(1, 1, *)'}
    forms += {type.to_lower() + '_' + rank: {
      'what': '@0@ of rank @1@'.format(kind, rank),
      'input': '@0@@1@, intent(in), target'.format(kind, shape),
      'output': '@0@@1@, intent(inout), target'.format(kind, shape),
      'indices': 'integer(c_int), dimension(*), intent(in), target',
      'address': 'c_loc',
      'datatype': 'XD_DATATYPE_' + type,
    }}
  endforeach
endforeach

parts = []
foreach name : ['types', 'c', 'queries', 'dispatch', 'plain', 'packed', 'plan', 'complex', 'vector', 'caps', 'cache', 'explain', 'device']
  parts += fs.read(name + '.f90')
endforeach
uses = ''
foreach form, words : forms
  part = fs.read('calls.f90.in').replace('@form@', form)
  foreach word, text : words
    part = part.replace('@' + word + '@', text)
  endforeach
  parts += part
  uses += '  use xd_calls_@0@\n'.format(form)
endforeach

# The solves have forms of their own, since a B often has one rank less than its A. Where the ranks are equal, B may be absent.
parts += fs.read('solve.f90')
by_address = 'type(c_ptr), intent(in)'
solve_forms = {'address': {'what': 'addresses', 'a': by_address, 'ipiv': by_address, 'b': by_address + ', optional',
  'info': by_address, 'if_b': 'if (present(b)) ', 'address': '', 'datatype': 'untyped'}}
shapes = ['', ', dimension(*)', ', dimension(1, *)', ', dimension(1, 1, *)']
written = ', intent(inout), target'
foreach type, kind : {'F64': 'real(c_double)', 'F32': 'real(c_float)'}
  foreach ranks : [[0, 0, 0], [1, 1, 1], [2, 1, 1], [2, 2, 1], [3, 2, 2], [3, 3, 2]]  # of a, b and ipiv
    solve_forms += {'@0@_@1@@2@'.format(type.to_lower(), ranks[0], ranks[1]): {
      'what': '@0@ with A of rank @1@ and B of rank @2@'.format(kind, ranks[0], ranks[1]),
      'a': kind + shapes[ranks[0]] + ', target',
      'ipiv': 'integer(c_int)' + shapes[ranks[2]] + ', target',
      'b': kind + shapes[ranks[1]] + written + (ranks[0] == ranks[1] ? ', optional' : ''),
      'info': 'integer(c_int)' + shapes[ranks[0] == 0 ? 0 : 1] + written,
      'if_b': ranks[0] == ranks[1] ? 'if (present(b)) ' : '',
      'address': 'c_loc',
      'datatype': 'XD_DATATYPE_' + type,
    }}
  endforeach
endforeach
foreach form, words : solve_forms
  part = fs.read('solve_calls.f90.in').replace('@form@', form)
  foreach word, text : words
    part = part.replace('@' + word + '@', text)
  endforeach
  parts += part
  uses += '  use xd_solve_calls_@0@\n'.format(form)
endforeach

# The best-path calls differ only in their arguments.
gemm = {'sizes': 'm, n, k', 'inputs': 'a, b', 'output': 'c'}
gemv = {'sizes': 'm, n', 'inputs': 'a, x', 'output': 'y'}
distances = {'sizes': 'n, m, p', 'inputs': 'a, b', 'output': 'd'}
foreach name, words : {
  'gemm_f32': gemm, 'gemm_f64': gemm, 'gemm_cpu_f32': gemm, 'gemm_cpu_f64': gemm,
  'gemm_f32_tc': gemm, 'gemm_f32_tc_reduced': gemm,
  'gemm_f64_df64': gemm, 'gemm_f32_tc_coopmat': gemm, 'gemm_tc_cuda': gemm,
  'gemv_f32': gemv, 'gemv_f64': gemv, 'gemv_cpu_f32': gemv, 'gemv_cpu_f64': gemv,
  'pairwise_sq_dist_f64': distances, 'pairwise_sq_dist_cpu_f64': distances,
  'fft_f32': {'sizes': 'n', 'inputs': 'in', 'output': 'out', 'type': 'complex(c_float)'},
}
  type = name.contains('f64') ? 'real(c_double)' : 'real(c_float)'
  part = fs.read('best.f90.in')
  foreach word, text : {'name': name, 'type': type} + words
    part = part.replace('@' + word + '@', text)
  endforeach
  parts += part
  uses += '  use xd_best_@0@\n'.format(name)
endforeach

# The sources are installed with or without a compiler here, since a .mod file suits only one.
fortran_folder = get_option('includedir') / 'xd' / 'fortran'
compat_folder = get_option('includedir') / 'xd-libxs'
fortran_source = configure_file(
  input: 'xd.f90.in',
  output: 'xd.f90',
  configuration: {'parts': '\n'.join(parts), 'uses': uses},
  install_dir: fortran_folder,
)
install_data('xd_jit.f90', install_dir: fortran_folder)
install_data('libxs_jit.f90', install_dir: compat_folder)

have_fortran = add_languages('fortran', native: false, required: get_option('fortran'))
if have_fortran
  fortran_args = meson.get_compiler('fortran').get_supported_arguments('-std=f2008', '-frecursive')
  # Static, so that only a program that uses xd_jit needs a BLAS.
  libxd_fortran = static_library('xd_fortran', fortran_source, 'xd_jit.f90', 'libxs_jit.f90',
    fortran_args: fortran_args,
    install: true,
  )
  foreach name, folder : {'xd': fortran_folder, 'xd_jit': fortran_folder, 'libxs_jit': compat_folder}
    custom_target(output: name + '.mod',
      command: ['cp', libxd_fortran.full_path() + '.p' / name + '.mod', '@OUTPUT@'],
      depends: libxd_fortran,
      install: true,
      install_dir: folder,
    )
  endforeach
  xd_fortran_dep = declare_dependency(link_with: [libxd_fortran, libxd],
    include_directories: libxd_fortran.private_dir_include())
  meson.override_dependency('xd-fortran', xd_fortran_dep)
  pkgconfig.generate(
    name: 'xd-fortran',
    description: 'The Fortran modules of xd',
    subdirs: 'xd/fortran',
    libraries: ['-L${libdir}', '-lxd_fortran'],
    requires: 'xd',
  )
endif

pkgconfig.generate(
  name: 'xd-libxs',
  description: 'The GEMM names of LIBXS, on top of xd',
  subdirs: 'xd-libxs',
  requires: have_fortran ? 'xd-fortran' : 'xd',
)
