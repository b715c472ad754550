foreach header : ['hccl.h', 'hccl_comm.h', 'hccl_types.h']
  configure_file(input: header, output: header, copy: true, install_dir: include_dir / 'hccl')
endforeach
