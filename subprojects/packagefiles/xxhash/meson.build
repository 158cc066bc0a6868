# xd includes xxHash whole, so nothing of it is built.
project('xxhash', version: '0.8.3')

xxhash_dep = declare_dependency(include_directories: include_directories('.', is_system: true))
