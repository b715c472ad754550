# These are compiled once per instruction set. The slowest come first, so that the others fill the gaps beside them.
simd_sources = files(
  'engine/multiply.simd.c', 'engine/move.simd.c', 'engine/convert.simd.c', 'engine/fold.simd.c',
  'engine/multiply_doubles.simd.c', 'engine/multiply_row.simd.c',
  'activation/glu.simd.c',
  'conv/stencil.simd.c',
  'elementwise/arithmetic.simd.c',
  'norm/rows.simd.c',
  'resize/blend.simd.c',
)

sources += files(
  'engine/box.c', 'engine/copy.c', 'engine/fold.c', 'engine/lookahead.c', 'engine/map.c', 'engine/sweep.c',
  'engine/values.c',
  'activation/glu.c',
  'conv/band.c', 'conv/bias_gradient.c', 'conv/block.c', 'conv/blocking.c', 'conv/conv.c', 'conv/doubles.c',
  'conv/estimate.c', 'conv/fetches.c', 'conv/layout.c', 'conv/padding.c', 'conv/pieces.c', 'conv/products.c',
  'conv/schedule.c', 'conv/search.c', 'conv/strip.c', 'conv/tables.c', 'conv/tasks.c',
  'norm/rms_norm.c', 'norm/rms_norm_double.c',
  'pool/unpool.c',
  'resize/bilinear.c', 'resize/bilinear_blocks.c', 'resize/bilinear_double.c', 'resize/bilinear_taps.c',
)
