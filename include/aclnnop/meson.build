operator_headers = []
foreach umbrella, operators : umbrellas
  includes = ['#include "aclnn/aclnn_base.h"']
  foreach operator : operators
    header = f'aclnn_@operator@.h'
    operator_headers += header
    includes += f'#include "aclnnop/@header@"'
  endforeach
  configure_file(input: forward_template, output: f'aclnn_ops_@umbrella@.h',
    configuration: {'includes': '\n'.join(includes)}, install_dir: include_dir / 'aclnnop')
endforeach
declaring_headers += files(operator_headers)
