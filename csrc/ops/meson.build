sources += files(
  'shared/checks.c', 'shared/elementwise.c', 'shared/promotion.c',
  'activation/glu.c',
  'conv/backward.c', 'conv/forward.c', 'conv/rules.c',
  'elementwise/add.c', 'elementwise/conversion.c',
  'norm/rms_norm.c',
  'pool/max_unpool3d.c',
  'reduce/sum.c',
  'resize/bilinear.c',
  'shape/cat.c',
)

foreach name, text : generated['glue']
  sources += configure_file(input: generated_text, output: name, configuration: {'text': text})
endforeach
