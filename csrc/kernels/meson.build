# These are compiled once per instruction set. The slowest come first, so that the others fill the gaps beside them.
simd_sources = files(
  'engine/multiply.simd.c', 'engine/move.simd.c', 'engine/convert.simd.c', 'engine/fold.simd.c',
  'engine/cast.simd.c', 'engine/multiply_bytes.simd.c', 'engine/multiply_doubles.simd.c', 'engine/multiply_row.simd.c',
  'engine/raw.simd.c',
  'activation/glu.simd.c', 'activation/swish.simd.c',
  'conv/pixels.simd.c', 'conv/stencil.simd.c',
  'elementwise/bytes.simd.c',
  'index/adding.simd.c',
  'matmul/strips.simd.c',
  'norm/rows.simd.c',
  'random/philox.simd.c',
  'resize/blend.simd.c',
)
sources_of_one_isa = {'avx512': files('engine/pairs.avx512.c')}

# These are compiled once per instruction set and working dtype.
for_numbers = files(
  'engine/fold.typed.c',
  'pool/im2col.typed.c', 'pool/maxima.typed.c',
  'reduce/scan.typed.c',
)
for_reals = for_numbers + files(
  'attention/backward.typed.c', 'attention/forward.typed.c', 'attention/rotation.typed.c',
  'index/picked_rows.typed.c',
  'matmul/ends.typed.c', 'matmul/solve.typed.c',
  'norm/softmax.typed.c', 'norm/standardise.typed.c',
  'pool/means.typed.c',
  'resize/nearest.typed.c',
  'sort/gate.typed.c',
)
for_floats = for_reals + files(
  'attention/few_rows.typed.c', 'norm/add_layer_norm.typed.c', 'norm/group_norm_silu.typed.c',
)
typed_sources = {'f32': for_floats, 'f64': for_reals, 'i64': for_numbers, 'widened': [], 'narrow': []}
foreach number : typed_sources.keys()
  foreach name, text : generated['formulas' / number]
    loops = configure_file(input: generated_text, output: name, configuration: {'text': text})
    typed_sources += {number: [loops] + typed_sources[number]}
  endforeach
endforeach

sources += files(
  'engine/box.c', 'engine/bundles.c', 'engine/cast.c', 'engine/chain.c', 'engine/copy.c',
  'engine/extremes.c', 'engine/fold_blocks.c',
  'engine/fold_plan.c', 'engine/fold_terms.c', 'engine/generate.c', 'engine/lines.c', 'engine/lookahead.c',
  'engine/map_chunks.c', 'engine/map_routes.c', 'engine/multiply.c', 'engine/pairs.c', 'engine/rectangles.c',
  'engine/row_blocks.c', 'engine/sweep.c', 'engine/values.c',
  'activation/glu.c',
  'attention/attention.c', 'attention/mask_check.c', 'attention/rotary.c', 'attention/sequences.c', 'attention/tiles.c',
  'conv/band.c', 'conv/bias_gradient.c', 'conv/block.c', 'conv/blocking.c', 'conv/conv.c', 'conv/doubles.c',
  'conv/estimate.c', 'conv/fetches.c', 'conv/layout.c', 'conv/multiplying.c', 'conv/padding.c', 'conv/pairing.c',
  'conv/pieces.c', 'conv/pixels.c', 'conv/schedule.c', 'conv/search.c', 'conv/strip.c', 'conv/tables.c', 'conv/tasks.c',
  'index/bags.c', 'index/check.c', 'index/elements.c', 'index/groups.c', 'index/indexing.c', 'index/repeats.c',
  'index/runs.c', 'index/select.c',
  'linalg/elimination.c', 'linalg/matrix.c', 'linalg/orthogonal.c',
  'loss/ctc.c', 'loss/multilabel.c',
  'matmul/grouped.c', 'matmul/integers.c', 'matmul/matmul.c', 'matmul/operands.c', 'matmul/small.c',
  'matmul/stored.c', 'matmul/sums.c', 'matmul/to_blocks.c',
  'norm/drift.c', 'norm/rms_norm.c', 'norm/rms_norm_double.c',
  'pool/unpool.c',
  'random/draws.c', 'random/sampling.c',
  'reduce/histogram.c', 'reduce/running.c',
  'resize/bilinear.c', 'resize/bilinear_blocks.c', 'resize/bilinear_double.c', 'resize/bilinear_taps.c',
  'resize/filters.c', 'resize/sampling.c',
  'signal/fourier.c',
  'sort/rank.c', 'sort/routing.c', 'sort/search.c', 'sort/sort.c',
)
