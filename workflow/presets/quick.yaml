# A first look at your own data: fewer descriptors, words and splits.
features:
  max_side: 320
  bin_sizes: [4, 8]
  colour_sets: [opponent]
  words: [1000]
  # In place of grey words. Setting colour_sets yourself, and not this, gives words alone.
  fisher:
    descriptors: [sift]
    sift: {gaussians: 64, axes: 32}
  vocabulary:
    images: 200
    keep: true
  images_per_job: 2000
splits: 3
stable_splits: true
# Small sets need more of their images for training than the paper gave.
shares: [0.5, 0.25, 0.25]
methods: [B_ave, B_2mkl, B_1mkl, M_ave, M_2mkl, M_1mkl, B_tuned, M_tuned, B_auto, M_auto, linear]
results:
  method: M_auto
  resamples: 1000
  check_relations: true
multiclass:
  methods: [average, obscure, obscure_dual, silp, lp_beta, auto, linear]
  train_per_class: [5, all]
  block_norm: [1.01, 1.1, 1.5, 2]
