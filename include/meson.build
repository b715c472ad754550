# Every public header is also put in the build folder, next to the generated ones. That folder is then complete, and an
# editable install can name it to a compiler.
public_includes = include_directories('.')
client_includes = include_directories('.', 'aclnn', 'aclnnop')

configure_file(input: 'aclnn_ref.h', output: '@PLAINNAME@', copy: true, install_dir: include_dir)
subdir('acl')
subdir('acl/error_codes')
subdir('aclnn')
subdir('aclnn/opdev')
subdir('aclnnop')
subdir('aclnnop/level2')
subdir('hccl')

# The headers that declare something, each after those that it needs.
declaring_headers = files('acl/acl_base_rt.h', 'acl/error_codes/rt_error_codes.h', 'acl/acl_rt.h', 'acl/acl_prof.h',
  'aclnn/acl_meta.h', 'aclnn/aclnn_base.h', 'aclnn/opdev/op_errno.h', 'aclnn_ref.h') + operator_headers
