# The experiments of "Online-Batch Strongly Convex Multi Kernel Learning" (OBSCURE).
download:
  url: https://data.caltech.edu/records/mzrjq-6wc02/files/caltech-101.zip?download=1
  checksum: md5:3138e1922a9193bfa496528edbbc45d0
expected_data: {task: multiclass, samples: 9144, classes: 102}
# 39 kernels in the manner of Gehler and Nowozin; the list is our reconstruction.
features:
  max_side: 300
  step: 4
  colour_sets: [grey, hsv]
  words: [300, 1000]
  descriptors: [phog360, phog180, covariance, lbp, gabor]
  tilings: [1x1, 2x2, 4x4, 8x8]
  pyramid_kernels: true
splits: 5
group_near_duplicates: false
multiclass:
  train_per_class: [5, 10, 15, 20, 25, 30]
  # The smallest class has 31 images, so only one of them can be spared.
  test_share: 0
  test_per_class: 50
  # From a soft margin to a hard one, for kernels of unit variance.
  Cs: [0.3, 1, 5, 30]
  # Down to the sparse end, which only the dual solver reaches.
  block_norm: [1, 1.01, 1.05, 1.1, 1.25, 1.5, 2]
