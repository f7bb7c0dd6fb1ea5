# OBSCURE's splits with DINOv2's kernel in place of the 39. It needs the `pretrained` extra.
based_on: caltech
features:
  colour_sets: []
  descriptors: []
  pretrained: [facebook/dinov2-small]
multiclass:
  methods: [average, auto]
  train_per_class: [5, 15, 30]
