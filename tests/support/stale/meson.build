stale_folder = meson.current_build_dir()
stale_module = shared_module('stale', 'module.c', include_directories: private_include)
stale_copy = custom_target(input: stale_module, output: 'xd-llvm.so', command: ['cp', '@INPUT@', '@OUTPUT@'], build_by_default: true)
