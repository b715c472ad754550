foreach header : ['acl.h', 'acl_base.h', 'acl_base_mdl.h', 'acl_base_rt.h', 'acl_mdl.h', 'acl_op.h', 'acl_prof.h',
                  'acl_rt.h', 'acl_rt_allocator.h']
  configure_file(input: header, output: header, copy: true, install_dir: include_dir / 'acl')
endforeach
