numpy_include = run_command(python, '-c', 'import numpy; print(numpy.get_include())', check: true).stdout().strip()
in_wheel = {'install': true, 'install_dir': python.get_install_dir() / 'xd', 'install_tag': 'python-runtime'}

python_package = [python.extension_module('_xd',
  files('../bound.c', '../linalg.c', '../matmul.c', '../module.c', '../queries.c', '../shortcut.c', '../view.c'),
  c_args: ['-isystem', numpy_include, by_hand],
  link_with: [blas_pieces, libxd_static],
  # As for libxd. Its calls must reach its own copy of xd, even if the drop-in BLAS has loaded another.
  link_args: ['-Wl,-z,nodelete', '-Wl,-Bsymbolic-functions'],
  dependencies: [python.dependency().as_system(), system_deps],
  subdir: 'xd',
  install: true,
  install_tag: 'python-runtime',
  kwargs: hidden,
)]

foreach name : ['__init__.py', '_info.py', '_linalg.py', '_operator.py', '_threads.py', '_xd.pyi', 'py.typed']
  python_package += custom_target(input: name, output: name, command: ['cp', '@INPUT@', '@OUTPUT@'], kwargs: in_wheel)
endforeach
foreach name, module : have_llvm ? {'xd-llvm.so': llvm_module, 'xd-gdb.so': gdb_module} : {}
  python_package += custom_target(input: module, output: name, command: ['cp', '@INPUT@', '@OUTPUT@'], kwargs: in_wheel)
endforeach

alias_target('python-package', python_package)
python_path = meson.current_build_dir() / '..'
