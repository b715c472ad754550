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

install_subdir('.', install_dir: include_dir, strip_directory: true, exclude_files: ['meson.build', 'forward.h.in'])

foreach umbrella, operators : umbrellas
  includes = ['#include "aclnn/aclnn_base.h"']
  foreach operator : operators
    header = f'aclnn_@operator@.h'
    declaring_headers += files('aclnnop' / header)
    includes += f'#include "aclnnop/@header@"'
    configure_file(input: 'forward.h.in', output: header, configuration: {'includes': includes[-1]},
      install_dir: include_dir / 'aclnnop/level2')
  endforeach
  configure_file(input: 'forward.h.in', output: f'aclnn_ops_@umbrella@.h',
    configuration: {'includes': '\n'.join(includes)}, install_dir: include_dir / 'aclnnop')
endforeach
