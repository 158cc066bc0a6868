routines = ['gemm', 'gemv', 'syrk', 'syr2k', 'gemm_batch', 'gemm_batch_strided']
types = {
  's': ['F32', 4, ['-DXD_PART=float', '-DXD_REAL']],
  'd': ['F64', 8, ['-DXD_PART=double', '-DXD_REAL']],
  'c': ['C32', 8, '-DXD_PART=float'],
  'z': ['C64', 16, '-DXD_PART=double'],
}

# Every spelling of a routine, where @0@ is its name, such as dgemm, and @1@ that in upper case. A key is
# the name in entries_tmpl.c, and the linker gives its function the other names.
suffixed_spellings = {
  '@0@_64_': ['@0@_64', '@1@_64', 'scipy_@0@_64_'],
  'cblas_@0@64_': ['cblas_@0@_64', 'scipy_cblas_@0@64_'],
}
spellings = {
  'xdblas': [suffixed_spellings, {
    '@0@_': ['@0@', '@1@', 'scipy_@0@_'],
    'cblas_@0@': ['scipy_cblas_@0@'],
  }],
  'xdblas64': [suffixed_spellings, {
    '@0@_64_': ['@0@_', '@0@', '@1@'],
    'cblas_@0@64_': ['cblas_@0@'],
  }],
}

aliases = {}
foreach library, tables : spellings
  flags = []
  foreach table : tables
    foreach original, others : table
      foreach other : others
        foreach letter, _ : types
          foreach routine : routines
            name = letter + routine
            flags += ('-Wl,--defsym,' + other + '=' + original).format(name, name.to_upper())
          endforeach
        endforeach
      endforeach
    endforeach
  endforeach
  aliases += {library: flags}
endforeach

no_prototypes = '-Wno-missing-prototypes'  # programs take the prototypes from their own BLAS's header
entries = {}
foreach bits, wide : {'32': 0, '64': 1}
  of_width = []
  foreach letter, row : types
    of_width += static_library('entries_' + letter + bits, 'entries_tmpl.c', kwargs: hidden, c_args: [
      '-DXD_LOWER=' + letter,
      '-DXD_UPPER=' + letter.to_upper(),
      '-DXD_TYPE=XD_DATATYPE_' + row[0],
      '-DXD_SIZE=@0@'.format(row[1]),
      '-DXD_WIDE=@0@'.format(wide),
      row[2],
      by_hand,
      # With a changed signature for the slow path, the fast one would have to keep that path's arguments.
      cc.get_supported_arguments('-fno-plt', '-fno-ipa-sra'),
      no_prototypes,
    ])
  endforeach
  entries += {bits: of_width}
endforeach

# GCC would clear each descriptor with `rep stos`, which takes as long as a tiny product.
call_args = cc.get_supported_arguments('-mmemset-strategy=vector_loop:256:noalign,libcall:-1:noalign') + by_hand
blas_pieces = static_library('pieces', 'pieces.c', c_args: call_args, kwargs: hidden)
blas_calls = static_library('calls', 'calls.c', 'errors.c', c_args: call_args + no_prototypes, kwargs: hidden)
blas_probes = static_library('probes', 'trampoline.c', c_args: no_prototypes, kwargs: hidden)

drop_ins = {}
foreach name, row : {
  'xdblas': [entries['32'] + entries['64'], ''],
  'xdblas64': [entries['64'] + [blas_probes], ', with 64-bit integers'],
}
  drop_in = shared_library(name,
    link_whole: [row[0], blas_calls, blas_pieces],
    link_args: aliases[name],
    dependencies: [xd_dep, system_deps],
    version: meson.project_version(),
    install: true,
    install_rpath: '$ORIGIN',
  )
  meson.override_dependency(name, declare_dependency(link_with: drop_in))
  pkgconfig.generate(drop_in, name: name, description: 'GEMM, SYRK, SYR2K and GEMV of the BLAS, on xd' + row[1])
  drop_ins += {name: drop_in}
endforeach
libxdblas = drop_ins['xdblas']
libxdblas64 = drop_ins['xdblas64']
