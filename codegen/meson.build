# One run of the generator prints every derived file, and each folder's meson.build then writes those that it owns.
# They exist before anything is compiled, and one whose text is unchanged keeps its date, so nothing rebuilds for it.
generator = find_program('generate.py')
generator_env = {'PYTHONDONTWRITEBYTECODE': '1'}
generated_text = files('text.in')

fs = import('fs')
foreach module : ['c_glue.py', 'c_headers.py', 'c_tests.py', 'declaration.py', 'formulas.py', 'model.py',
    'parameters.py', 'python_api.py', 'reference.py', 'shapes.py']
  fs.read(module)  # Editing a file that was read makes meson configure again.
endforeach

foreach group : ['activations', 'arithmetic', 'bitwise', 'elementary', 'fractions', 'integers', 'statistics', 'widened']
  fs.read('../csrc/kernels/elementwise' / group + '.typed.h')
endforeach

declarations = []
foreach family : families
  declarations += files('../csrc/ops' / family / 'declare.py')
endforeach

# generated[label][name] is a file's text.
generated = {}
foreach file : run_command(generator, declarations, check: true, env: generator_env).stdout().split('\f')
  parts = file.split('\t')
  if parts.length() == 3
    generated += {parts[0]: generated.get(parts[0], {}) + {parts[1]: parts[2].strip()}}
  endif
endforeach
