install_subdir('.', install_dir: package_dir, strip_directory: true, exclude_files: ['meson.build', '__init__.pyi'],
  exclude_directories: ['__pycache__', 'testing/_cases/__pycache__', 'testing/__pycache__', 'torch/__pycache__'],
  install_tag: 'python-runtime')
install_data('__init__.pyi', rename: '__init__.py', install_dir: package_dir, install_tag: 'python-runtime')

foreach name, text : generated['python']
  configure_file(input: generated_text, output: name, configuration: {'text': text}, install_dir: package_dir,
    install_tag: 'python-runtime')
endforeach

custom_target('abi', input: ['../codegen/generate_abi.py', declaring_headers], output: '_abi.py',
  command: [python, '@INPUT0@', '@OUTPUT@', declaring_headers], install: true, install_dir: package_dir)
