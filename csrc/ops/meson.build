sources += files(
  'shared/catalogue.c', 'shared/checks.c', 'shared/cube.c', 'shared/elementwise.c', 'shared/indices.c',
  'shared/promotion.c', 'shared/saturation.c', 'shared/scalars.c', 'shared/statistics.c', 'shared/steps.c',
  'activation/functions.c', 'activation/glu.c', 'activation/gradients.c',
  'attention/inference.c', 'attention/rotary.c', 'attention/rules.c', 'attention/training.c',
  'compare/comparisons.c', 'compare/logic.c', 'compare/selection.c',
  'conv/backward.c', 'conv/forward.c', 'conv/rules.c',
  'elementwise/arithmetic.c', 'elementwise/conversion.c', 'elementwise/division.c', 'elementwise/unary.c',
  'fill/fill.c',
  'foreach/foreach.c',
  'index/finding.c', 'index/gathering.c', 'index/lists.c', 'index/rules.c', 'index/scattering.c',
  'loss/likelihood.c', 'loss/losses.c', 'loss/scaling.c',
  'matmul/addition.c', 'matmul/products.c', 'matmul/rules.c', 'matmul/solve.c', 'matmul/weights.c',
  'norm/batch_norm.c', 'norm/group_norm.c', 'norm/layer_norm.c', 'norm/rms_norm.c', 'norm/softmax.c',
  'pool/im2col.c', 'pool/max_unpool3d.c', 'pool/maxima.c', 'pool/means.c', 'pool/rules.c',
  'random/distributions.c', 'random/dropout.c', 'random/sampling.c',
  'reduce/extremes.c', 'reduce/moments.c', 'reduce/rules.c', 'reduce/sum.c',
  'resize/bilinear.c', 'resize/nearest.c',
  'shape/joining.c', 'shape/padding.c', 'shape/reordering.c', 'shape/repeating.c',
  'sort/sort.c',
)

foreach name, text : generated['glue']
  sources += configure_file(input: generated_text, output: name, configuration: {'text': text})
endforeach
