# OBSCURE's splits with four kernels of Fisher vectors beside the 39.
based_on: caltech
reuse: results/caltech
features:
  fisher:
    descriptors: [sift, colour]
    sift: {bin_sizes: [4, 6, 8, 12], tilings: [1x1, 2x2]}
    colour: {step: 6, bin_sizes: [4, 8], tilings: [1x1, 2x2]}
multiclass:
  methods: [average, obscure_dual, auto]
  train_per_class: [30]
