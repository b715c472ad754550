foreach header : ['ge_error_codes.h', 'rt_error_codes.h']
  configure_file(input: header, output: header, copy: true, install_dir: include_dir / 'acl/error_codes')
endforeach
