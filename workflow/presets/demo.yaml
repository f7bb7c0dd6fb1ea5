# A generated set with planted relations between its classes: the whole DAG, with no download.
expected_data: {task: multilabel, samples: 600, classes: 8}
features:
  step: 4
  bin_sizes: [4, 6]
  colour_sets: [grey, opponent]
  words: [200]
  tilings: [1x1, 2x2]
splits: 3
results:
  check_relations: true
