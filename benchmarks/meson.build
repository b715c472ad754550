executable('probes', 'probes.c', include_directories: public_includes, link_with: libaclnn_ref, build_by_default: false,
  dependencies: system_libraries, c_args: ['-D_GNU_SOURCE', '-march=native', '-ffp-contract=fast'])
