project('aclnn_ref', 'c', version: '0.2.0', meson_version: '>= 1.3',
  default_options: ['c_std=c11', 'buildtype=release', 'b_ndebug=if-release', 'warning_level=2'])

# A wheel keeps everything inside the package, where Python can find it again.
wheel = get_option('wheel')
if wheel
  python = import('python').find_installation(pure: false)
  package_dir = python.get_install_dir() / 'pyaclnn'
endif
lib_dir = wheel ? package_dir / 'lib' : get_option('libdir')
include_dir = wheel ? package_dir / 'include' : get_option('includedir') / 'aclnn_ref'

# Each is a folder of csrc/ops, with a declare.py.
families = ['activation', 'attention', 'cache', 'compare', 'conv', 'distance', 'elementwise', 'experts', 'fill',
  'foreach', 'index', 'linalg', 'loss', 'matmul', 'norm', 'optimizer', 'pool', 'quantise', 'random', 'recurrent',
  'reduce', 'resize', 'rotary', 'shape', 'signal', 'sort']

subdir('codegen')
subdir('include')
subdir('csrc')
subdir('packaging')
if wheel
  subdir('pyaclnn')
endif
if get_option('tests')
  subdir('tests/c')
endif
if get_option('benchmarks')
  subdir('benchmarks')
endif
