plan_sources = files(
  'shared/catalogue.c', 'shared/checks.c', 'shared/compose.c', 'shared/cube.c', 'shared/declared.c',
  'shared/elementwise.c', 'shared/indices.c', 'shared/matmul.c', 'shared/norms.c', 'shared/promotion.c',
  'shared/quantise.c', 'shared/row_blocks.c', 'shared/saturation.c', 'shared/scalars.c', 'shared/sorting.c',
  'shared/statistics.c', 'shared/steps.c',
  'activation/functions.c', 'activation/glu.c', 'activation/gradients.c',
  'attention/inference.c', 'attention/rotary.c', 'attention/rules.c', 'attention/training.c',
  'compare/comparisons.c', 'compare/logic.c', 'compare/selection.c',
  'conv/backward.c', 'conv/forward.c', 'conv/rules.c',
  'distance/cdist.c',
  'elementwise/arithmetic.c', 'elementwise/conversion.c', 'elementwise/division.c', 'elementwise/unary.c',
  'fill/fill.c',
  'foreach/foreach.c',
  'index/gathering.c', 'index/index_and_put.c', 'index/nonzero.c', 'index/rules.c', 'index/scattering.c',
  'loss/likelihood.c', 'loss/losses.c', 'loss/scaling.c',
  'matmul/addmm.c', 'matmul/matmul.c', 'matmul/solve.c', 'matmul/weights.c',
  'norm/batch_norm.c', 'norm/group_norm.c', 'norm/layer_norm.c', 'norm/rms_norm.c', 'norm/softmax.c',
  'pool/im2col.c', 'pool/max_unpool3d.c', 'pool/maxima.c', 'pool/means.c', 'pool/rules.c',
  'quantise/add_rms_norm_quant.c', 'quantise/dynamic_quant.c',
  'random/distributions.c', 'random/dropout.c', 'random/sampling.c',
  'recurrent/lstm_cell.c',
  'reduce/extremes.c', 'reduce/moments.c', 'reduce/rules.c', 'reduce/sum.c',
  'resize/bilinear.c', 'resize/nearest.c',
  'shape/joining.c', 'shape/padding.c', 'shape/reordering.c', 'shape/repeating.c',
  'sort/sort.c',
)

foreach name, text : generated['glue']
  plan_sources += configure_file(input: generated_text, output: name, configuration: {'text': text})
endforeach
