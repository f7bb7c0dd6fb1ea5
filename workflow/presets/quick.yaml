# A first look at your own data: fewer descriptors, words and splits.
features:
  max_side: 320
  bin_sizes: [4, 8]
  colour_sets: [grey, opponent]
  words: [1000]
  vocabulary:
    images: 200
  images_per_job: 2000
splits: 3
# Small sets need more of their images for training than the paper gave.
shares: [0.5, 0.25, 0.25]
multiclass:
  train_per_class: [5, all]
  block_norm: [1.01, 1.1, 1.5, 2]
