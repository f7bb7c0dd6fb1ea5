# The paper's splits with four kernels of Fisher vectors beside the 15 of words.
based_on: voc
reuse: results/voc
features:
  fisher:
    descriptors: [sift, colour]
    sift: {bin_sizes: [4, 6, 8, 12, 18]}
    colour: {step: 8, bin_sizes: [4, 8]}
methods: [B_ave, B_tuned, M_tuned, B_auto, M_auto]
results:
  method: M_auto
  paper_comparison: false
  pairs: []
  paper_means: false
