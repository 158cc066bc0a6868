install_subdir('xd', install_dir: get_option('includedir'))
install_subdir('compat/libxs', install_dir: get_option('includedir') / 'xd-libxs')
compat_include = include_directories('compat')
