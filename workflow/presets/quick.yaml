# A study of your own data: the automatic method, cross-validated, on small image features.
# If you name methods or splits, the run is that of `compare`.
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
compare_methods: false
methods: [M_auto, linear]
results:
  method: M_auto
multiclass:
  methods: [auto, linear]
  # From here on, for a comparison or the target stage1.
  train_per_class: [5, all]
  block_norm: [1.01, 1.1, 1.5, 2]
splits: 3
stable_splits: true
# Small sets need more of their images for training than the paper gave.
shares: [0.5, 0.25, 0.25]
