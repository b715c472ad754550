configure_file(input: 'op_errno.h', output: '@PLAINNAME@', copy: true, install_dir: include_dir / 'aclnn/opdev')
