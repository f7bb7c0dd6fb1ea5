# The paper's splits with DINOv2's kernel beside the 15 of SIFT. It needs the `pretrained` extra.
based_on: voc
reuse: results/voc
features:
  pretrained: [facebook/dinov2-small]
methods: [B_ave, B_2mkl, B_1mkl, M_2mkl, M_1mkl, B_tuned, M_tuned]
results:
  method: M_tuned
  baseline: B_tuned
  paper_comparison: false
  pairs: []
  paper_means: false
  resamples: 2000
