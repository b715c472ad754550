public_includes = include_directories('.')

# Each operator header, under the umbrella header that includes it.
umbrellas = {
  'nn': ['add_rms_norm', 'convolution', 'convolution_backward', 'glu', 'glu_backward', 'inplace_add_rms_norm',
         'max_unpool3d', 'max_unpool3d_backward', 'rms_norm', 'rms_norm_grad'],
  'cv': ['upsample_bilinear_2d', 'upsample_bilinear_2d_backward', 'upsample_bilinear_2d_backward_v2'],
  'math': [],
  'transformer': [],
}

# The headers that declare something, each after those that it needs.
declaring_headers = files('acl/acl_base_rt.h', 'acl/error_codes/rt_error_codes.h', 'acl/acl_rt.h', 'aclnn/acl_meta.h',
  'aclnn/aclnn_base.h', 'aclnn/opdev/op_errno.h', 'aclnn_ref.h')

install_subdir('.', install_dir: include_dir, strip_directory: true,
  exclude_files: ['meson.build', 'forward.h.in', 'aclnnop/meson.build'], exclude_directories: ['aclnnop/level2'])

# Generated headers are made in the folders that programs name, so they are found before an install too.
forward_template = files('forward.h.in')
subdir('aclnnop')
subdir('aclnnop/level2')
client_includes = include_directories('.', 'aclnn', 'aclnnop')
