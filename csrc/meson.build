sources = []
subdir('core')
subdir('kernels')
subdir('runtime')
subdir('ops')
subdir('hccl')

compiler = meson.get_compiler('c')
private_includes = [public_includes, include_directories('.')]
system_libraries = [compiler.find_library('m', required: false), dependency('threads')]

# Every fused multiply-add is spelled out: one that the compiler chose would change bits between machines.
library_args = ['-D_GNU_SOURCE', '-DACLNN_REF_BUILDING', '-DACLNN_REF_VERSION="@0@"'.format(meson.project_version()),
  '-ffp-contract=off', '-fno-fast-math', '-fno-math-errno']

# The portable kernels spend their time in libm, and plans run once per call, so neither gains by more than -O1.
is_optimised = get_option('optimization') != '0' or meson.is_subproject()
lightly_optimised = is_optimised ? ['-O1'] : []

# The runtime and the kernels' outer loops need no more than -O2, but some plain loops must be vectorised or unrolled.
vectorising = compiler.get_supported_arguments('-ftree-vectorize', '-fvect-cost-model=dynamic', '-fpeel-loops')
moderately_optimised = is_optimised ? ['-O2'] + vectorising : []

instruction_sets = {'portable': lightly_optimised}
wanted = get_option('instruction_sets')
if host_machine.cpu_family() == 'x86_64' and wanted != 'portable'
  avx2 = ['-mavx2', '-mfma', '-mf16c']
  avx512 = avx2 + ['-mavx512f', '-mavx512bw', '-mavx512dq', '-mavx512vl']
  if wanted == 'host' and not meson.is_cross_build()
    cpu = compiler.run('int main(void) { return !__builtin_cpu_supports("avx512bw"); }', name: 'AVX-512 on this CPU')
    if cpu.compiled() and cpu.returncode() != 0
      wanted = 'common'
    else
      # AVX2 is then only a fallback. It may be a little slower, and builds in two thirds of the time.
      avx2 += lightly_optimised + compiler.get_supported_arguments('-fexpensive-optimizations', '-ftree-vectorize')
      # The portable kernels are the fallback of that.
      instruction_sets = {'portable': is_optimised ? ['-Og'] : []}
    endif
  endif
  instruction_sets += {'avx2': avx2} + (wanted == 'common' ? {} : {'avx512': avx512})
elif host_machine.cpu_family() == 'aarch64' and wanted != 'portable'
  instruction_sets += {'neon': []}
endif
foreach isa : instruction_sets.keys()
  library_args += '-DHAS_' + isa.to_upper()
endforeach

# A parent project's debug build would leave the kernels too slow to test with.
part_options = {'include_directories': private_includes + include_directories('precompiled'), 'pic': true,
  'c_pch': 'precompiled/common_headers.h', 'gnu_symbol_visibility': 'hidden',
  'override_options': meson.is_subproject() ? ['optimization=3'] : []}

# Only the vector kernels are built for more than the baseline. AVX-512 takes most loops for DOUBLE and INT64 from AVX2.
parts = []
foreach isa, flags : instruction_sets
  by_number = {'f32': simd_sources + sources_of_one_isa.get(isa, []) + typed_sources['f32'],
    'f64': typed_sources['widened'] + (isa == 'avx512' ? [] : typed_sources['f64'])}
  narrow = isa == 'portable' ? [] : typed_sources['narrow']
  by_number += isa == 'avx512' ? {} : {'i64': typed_sources['i64'] + narrow}
  foreach number, listed : by_number
    parts += static_library(f'kernels_@isa@_@number@', listed, kwargs: part_options, c_args: library_args + flags + [
      f'-DSIMD_HEADER="kernels/simd/@isa@.h"', f'-DISA_NAME=@isa@',
      f'-DNUMBER_HEADER="kernels/simd/numbers/@number@.h"', f'-DNUMBER_NAME=@number@'] +
      (number == 'i64' ? ['-fwrapv'] : []))
  endforeach
endforeach
parts += static_library('baseline', sources, c_args: library_args + moderately_optimised, kwargs: part_options)
parts += static_library('plans', plan_sources, c_args: library_args + lightly_optimised, kwargs: part_options)

# A wheel cannot hold the links of a versioned library. nodelete keeps dlclose from stranding the pool's threads.
libaclnn_ref = shared_library('aclnn_ref', link_whole: parts, dependencies: system_libraries,
  link_args: ['-Wl,-z,nodelete'], install: true, install_dir: lib_dir,
  kwargs: wheel ? {} : {'version': meson.project_version(), 'soversion': '0'})

# Programs link this by the vendor's name, which has no version. It opens libzmq itself, so the build needs none.
hccl_part = static_library('hccl_part', hccl_sources, c_args: library_args + moderately_optimised,
  include_directories: private_includes, pic: true, gnu_symbol_visibility: 'hidden')
hccl_libraries = system_libraries + dependency('dl')
# With link_with, meson would add a search path of its own, and building a wheel would need patchelf to remove that.
shared_library('hccl', link_whole: hccl_part, link_depends: libaclnn_ref, dependencies: hccl_libraries,
  link_args: [libaclnn_ref.full_path(), '-Wl,--rpath=$ORIGIN', '-Wl,-z,nodelete'], install: true, install_dir: lib_dir)

aclnn_ref_dep = declare_dependency(link_with: libaclnn_ref, include_directories: client_includes)
meson.override_dependency('aclnn_ref', aclnn_ref_dep)
