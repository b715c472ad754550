foreach header, text : generated['forwarding/level2']
  configure_file(input: generated_text, output: header, configuration: {'text': text},
    install_dir: include_dir / 'aclnnop/level2')
endforeach
