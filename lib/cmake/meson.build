# Written out here, because Meson's own module would need CMake installed.
folder = get_option('libdir') / 'cmake' / 'xd'
up = []
foreach part : folder.split('/')
  up += '..'
endforeach
values = {
  'prefix': fs.is_absolute(folder) ? get_option('prefix') : '${CMAKE_CURRENT_LIST_DIR}' / '/'.join(up),
  'includedir': get_option('includedir'),
  'static_needs': ';'.join(static_needs),
  'version': meson.project_version(),
}
foreach name : ['xd-config.cmake', 'xd-config-version.cmake']
  configure_file(input: name + '.in', output: name, configuration: values, format: 'cmake@', install_dir: folder)
endforeach
