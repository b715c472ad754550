configure_file(input: generated_text, output: 'aclnn_probe.h', configuration: probe_files['aclnn_probe.h'])
