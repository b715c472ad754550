# Both files find the library from their own place, so an installation can be moved.
paths = {
  'version': meson.project_version(),
  'include_from_lib': wheel ? '../include' : fs.relative_to(get_option('prefix') / include_dir,
                                                                      get_option('prefix') / lib_dir),
  'soname': wheel ? 'libaclnn_ref.so' : 'libaclnn_ref.so.0',
}
configure_file(input: 'aclnn_ref.pc.in', output: '@BASENAME@', configuration: paths,
  install_dir: lib_dir / 'pkgconfig')
foreach template : ['aclnn_ref-config.cmake.in', 'aclnn_ref-config-version.cmake.in']
  configure_file(input: template, output: '@BASENAME@', configuration: paths, format: 'cmake@',
    install_dir: lib_dir / 'cmake/aclnn_ref')
endforeach
