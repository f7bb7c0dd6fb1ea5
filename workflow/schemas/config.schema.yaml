$schema: https://json-schema.org/draft/2020-12/schema
description: The settings of a run; config.yaml says what each one means.
type: object
additionalProperties: false
properties:
  preset: {type: string}
  data: &text {type: [string, "null"], minLength: 1}
  labels: *text
  gene_sets: *text
  out: *text
  reuse: *text
  # The keys come from mtmkl.datasets.options.ReadOptions, which also checks their values.
  input: {type: object, additionalProperties: false, properties: {}}
  skip_unreadable: {type: boolean}
  difficult: {enum: [ignore, positive, negative]}
  download:
    type: object
    additionalProperties: false
    properties:
      url: *text
      checksum: {type: [string, "null"], pattern: "^(sha256|md5):"}
  demo:
    type: object
    additionalProperties: false
    properties:
      images: &count {type: integer, minimum: 1}
      seed: &seed {type: integer, minimum: 0}
  expected_data:
    type: [object, "null"]
    additionalProperties: false
    required: [task, samples, classes]
    properties:
      task: {enum: [multilabel, multiclass, regression, survival]}
      samples: *count
      classes: *count
  features:
    type: object
    additionalProperties: false
    properties:
      max_side: {type: integer, minimum: 16}
      step: *count
      bin_sizes: &counts {type: array, minItems: 1, uniqueItems: true, items: *count}
      colour_sets:
        type: array
        uniqueItems: true
        items: {enum: [grey, rgb, normalised_rgb, opponent, normalised_opponent, hsv]}
      words: *counts
      vocabulary:
        type: object
        additionalProperties: false
        properties:
          images: *count
          descriptors_per_word: *count
          rounds: *count
          seed: *seed
          keep: {type: boolean}
      descriptors:
        type: array
        uniqueItems: true
        items: {enum: [phog360, phog180, covariance, lbp, gabor]}
      pretrained: {type: array, uniqueItems: true, items: {type: string, minLength: 1}}
      tilings: &tilings
        type: array
        minItems: 1
        uniqueItems: true
        items: {type: string, pattern: "^[1-9][0-9]?x[1-9][0-9]?$"}
      pyramid_kernels: {type: boolean}
      fisher:
        type: object
        additionalProperties: false
        properties:
          descriptors: {type: array, uniqueItems: true, items: {enum: [sift, colour]}}
          sift: &fisher_vector
            type: object
            additionalProperties: false
            properties:
              gaussians: *count
              axes: {type: integer, minimum: 1, maximum: 96}
              step: {type: [integer, "null"], minimum: 1}
              bin_sizes: {type: [array, "null"], minItems: 1, uniqueItems: true, items: *count}
              tilings: *tilings
          colour: *fisher_vector
      images_per_job: *count
  splits: *count
  shares:
    type: array
    minItems: 3
    maxItems: 3
    items: &positive {type: number, exclusiveMinimum: 0}
  seed: *seed
  compare_methods: {type: boolean}
  stable_splits: {type: boolean}
  group_near_duplicates: {type: boolean}
  folds: {type: integer, minimum: 2}
  kernel:
    type: object
    additionalProperties: false
    properties:
      width: *positive
      unit_variance: {type: boolean}
  stage1_C: &positive_or_null {type: [number, "null"], exclusiveMinimum: 0}
  output_kernel:
    type: object
    additionalProperties: false
    properties:
      width: *positive
      standardise: {type: boolean}
  # mtmkl.methods.registry has the names.
  methods: &methods {type: array, minItems: 1, uniqueItems: true, items: {type: string}}
  estimators:
    type: object
    propertyNames: {pattern: "^[A-Za-z][A-Za-z0-9_]*$"}
    additionalProperties:
      type: object
      additionalProperties: false
      required: [class]
      properties:
        class: {type: string}
        parameters: {type: object}
        grid: {type: object, additionalProperties: {type: array, minItems: 1}}
  Cs: {type: array, minItems: 1, uniqueItems: true, items: *positive}
  tol: {type: number, exclusiveMinimum: 0, exclusiveMaximum: 1}
  average_precision: {enum: [voc2009, voc2010]}
  results:
    type: object
    additionalProperties: false
    properties:
      method: {type: string}
      baseline: {type: string}
      paper_comparison: {type: boolean}
      relations: {type: integer, minimum: 1, maximum: 40}
      pairs:
        type: array
        items: {type: array, minItems: 2, maxItems: 2, items: {type: string}}
      group_size: {type: [integer, "null"], minimum: 1}
      paper_means: {type: boolean}
      resamples: {type: integer, minimum: 0, anyOf: [{const: 0}, {minimum: 100}]}
      check_relations: {type: boolean}
      output_scales: {type: array, uniqueItems: true, items: *positive}
  multiclass:
    type: object
    additionalProperties: false
    properties:
      methods: *methods
      train_per_class:
        type: array
        minItems: 1
        uniqueItems: true
        items: {type: [integer, string], minimum: 2, pattern: "^all$"}
      test_share: {type: number, minimum: 0, exclusiveMaximum: 1}
      test_per_class: {type: [integer, "null"], minimum: 1}
      validation_items: *count
      Cs: {type: array, minItems: 1, uniqueItems: true, items: *positive}
      block_norm:
        type: array
        minItems: 1
        uniqueItems: true
        items: {type: number, minimum: 1, maximum: 2}
      nu:
        type: array
        minItems: 1
        uniqueItems: true
        items: {type: number, exclusiveMinimum: 0, maximum: 1}
      tol: {type: number, exclusiveMinimum: 0, exclusiveMaximum: 1}
      online_epochs: *count
      epochs: {type: integer, minimum: 0}
  regression:
    type: object
    additionalProperties: false
    properties:
      methods: *methods
  landmarks: {type: [integer, string, "null"], minimum: 10, pattern: "^auto$"}
  device: {enum: [auto, cpu, cuda, "torch:cpu"]}
  model:
    type: object
    additionalProperties: false
    properties:
      method: *text
      max_items: {type: integer, minimum: 100}
  limits:
    type: object
    additionalProperties: false
    properties:
      memory_gb: *positive_or_null
      disk_gb: *positive_or_null
