configure_file(input: 'aclnn_util.h', output: '@PLAINNAME@', copy: true, install_dir: include_dir / 'aclnnop')

operator_headers = []
foreach header, text : generated['headers']
  if fs.exists(header)
    operator_headers += configure_file(input: header, output: header, copy: true, install_dir: include_dir / 'aclnnop')
  else
    operator_headers += configure_file(input: generated_text, output: header, configuration: {'text': text},
      install_dir: include_dir / 'aclnnop')
  endif
endforeach

foreach header, text : generated['forwarding']
  configure_file(input: generated_text, output: header, configuration: {'text': text},
    install_dir: include_dir / 'aclnnop')
endforeach
