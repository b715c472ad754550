# The generator's output is read as in codegen/meson.build.
probe_files = {}
foreach file : run_command(generator, files('declare.py'), check: true, env: generator_env).stdout().split('\f')
  parts_of_file = file.split('\t')
  if parts_of_file.length() == 3 and parts_of_file[0] in ['glue', 'headers']
    probe_files += {parts_of_file[1]: {'text': parts_of_file[2].strip()}}
  endif
endforeach

subdir('aclnnop')
configure_file(input: generated_text, output: 'probe.generated.h', configuration: probe_files['probe.generated.h'])
glue = configure_file(input: generated_text, output: 'probe.generated.c',
  configuration: probe_files['probe.generated.c'])
probe = declare_dependency(sources: [glue, files('probe.c')], include_directories: include_directories('.'))
