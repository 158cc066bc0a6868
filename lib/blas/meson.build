entries = []
foreach letter, row : {
  's': ['F32', 4, ['-DXD_PART=float', '-DXD_REAL']],
  'd': ['F64', 8, ['-DXD_PART=double', '-DXD_REAL']],
  'c': ['C32', 8, '-DXD_PART=float'],
  'z': ['C64', 16, '-DXD_PART=double'],
}
  entries += static_library('entries_' + letter, 'entries_tmpl.c', kwargs: hidden, c_args: [
    '-DXD_LOWER=' + letter,
    '-DXD_UPPER=' + letter.to_upper(),
    '-DXD_TYPE=XD_DATATYPE_' + row[0],
    '-DXD_SIZE=@0@'.format(row[1]),
    row[2],
    by_hand,
    cc.get_supported_arguments('-fno-plt'),
    '-Wno-missing-prototypes',  # programs take the prototypes from their own BLAS's header
  ])
endforeach

libxdblas = shared_library('xdblas', 'calls.c', 'errors.c',
  link_whole: entries,
  # GCC would clear each descriptor with `rep stos`, which takes as long as a tiny product.
  c_args: cc.get_supported_arguments('-mmemset-strategy=vector_loop:256:noalign,libcall:-1:noalign') + by_hand,
  dependencies: [xd_dep, system_deps],
  version: meson.project_version(),
  install: true,
  install_rpath: '$ORIGIN',
  kwargs: hidden,
)

meson.override_dependency('xdblas', declare_dependency(link_with: libxdblas))
pkgconfig.generate(libxdblas, name: 'xdblas', description: 'GEMM, SYRK, SYR2K and GEMV of the BLAS, on xd')
