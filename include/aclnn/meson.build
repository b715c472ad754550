foreach header : ['acl_meta.h', 'aclnn_base.h']
  configure_file(input: header, output: header, copy: true, install_dir: include_dir / 'aclnn')
endforeach
