install_subdir('.', install_dir: package_dir, strip_directory: true, exclude_files: ['meson.build', '__init__.pyi'],
  exclude_directories: ['__pycache__', 'testing/__pycache__', 'torch/__pycache__'], install_tag: 'python-runtime')
install_data('__init__.pyi', rename: '__init__.py', install_dir: package_dir, install_tag: 'python-runtime')

custom_target('abi', input: ['../packaging/generate_abi.py', declaring_headers], output: '_abi.py',
  command: [python, '@INPUT0@', '@OUTPUT@', declaring_headers], install: true, install_dir: package_dir)
