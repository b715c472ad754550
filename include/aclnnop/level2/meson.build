foreach header : operator_headers
  configure_file(input: forward_template, output: header, configuration: {'includes': f'#include "aclnnop/@header@"'},
    install_dir: include_dir / 'aclnnop/level2')
endforeach
