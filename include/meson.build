install_subdir('xd', install_dir: get_option('includedir'))
