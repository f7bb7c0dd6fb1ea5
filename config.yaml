# Every setting, nearly all at the multi-task paper's value. A preset (workflow/presets/)
# overrides these, and --configfile and --config override the preset:
#   snakemake --cores 4 --config preset=voc splits=3 features="{words: 1000}"

# demo, quick, compare, voc, voc-extended, voc-fisher, voc-dinov2, caltech, caltech-fisher or caltech-dinov2.
preset: demo
# A folder of images, a VOC devkit, an archive or a feature table. Without it the preset
# downloads or generates its own.
data: null
# A file or folder of labels, if they are not inside `data`.
labels: null
# A GMT file of gene sets to test (docs/gene_sets.md).
gene_sets: null
# Where everything is written; by default results/<preset>.
out: null
# The `out` of an earlier run. If it exists, a new `out` starts with its features, kernels and fits,
# and redoes only those that the settings or the data change.
reuse: null

# Options for files that are ambiguous, as in `mtmkl check --help` but with underscores,
# for example {group_column: patient}.
input: {}
# Leave out unreadable images, and list them in the report, instead of stopping.
skip_unreadable: false
# An image whose only objects of a class are marked difficult: ignore (leave it out of that class's
# training and scoring), positive or negative.
difficult: ignore

# The archive to fetch when there is no `data`; without one the demo set is generated.
download:
  url: null
  checksum: null
# What the preset's images are like, so that -n and --rulegraph show every job before they are
# checked, for example {task: multilabel, samples: 7054, classes: 20}. A run does not use it.
expected_data: null
demo:
  images: 600
  seed: 0

features:
  # Larger images are scaled down to this many pixels on their longer side.
  max_side: 500
  # Dense SIFT: pixels between descriptors, and the side of a spatial bin at each scale.
  step: 6
  bin_sizes: [4, 6, 8]
  # Any of grey, rgb, normalised_rgb, opponent, normalised_opponent and hsv.
  colour_sets: [grey, rgb, normalised_rgb, opponent, normalised_opponent]
  # One vocabulary for each colour set and size.
  words: [4000]
  # k-means, without labels, on descriptors from a subsample of the images. The Gaussians of Fisher
  # vectors are learnt on the same images, with the same seed.
  vocabulary:
    images: 500
    descriptors_per_word: 50
    rounds: 10
    seed: 0
    # When images are added, keep the vocabulary, so that only those are described. It is learnt
    # again if one of its own images has gone, or if it would now have over twice as many.
    keep: false
  # Features that need no vocabulary: any of phog360, phog180, covariance, lbp and gabor.
  descriptors: []
  # One kernel for each of these vision models: a name on Hugging Face, such as
  # facebook/dinov2-small, or a folder. They need the `pretrained` extra.
  pretrained: []
  # One kernel for each feature and tiling (rows x columns).
  tilings: [1x1, 2x2, 3x1]
  # Add a kernel for each feature over all of its tilings together.
  pyramid_kernels: false
  # Fisher vectors, with one linear kernel for each of their own tilings (docs/features.md).
  fisher:
    # Any of sift (grey RootSIFT) and colour (local means and deviations).
    descriptors: []
    # A cell's vector has 2 x gaussians x (axes + 2) bytes. A null step or bin_sizes is as above.
    sift: {gaussians: 256, axes: 80, step: null, bin_sizes: null, tilings: [1x1, 3x1]}
    colour: {gaussians: 128, axes: 48, step: null, bin_sizes: null, tilings: [1x1, 3x1]}
  images_per_job: 1000

# Compare the methods on the splits below, as the papers do. Otherwise only the automatic method and
# `linear` are fitted, in cross-validation (docs/evaluation.md).
compare_methods: true
# Random splits into training, validation and test parts, with these fractions.
# The seed changes no feature.
splits: 10
shares: [0.25, 0.25, 0.5]
seed: 0
# Give each sample its part by its name, so that adding samples moves none. The parts' sizes then vary.
stable_splits: false
# Keep near-duplicates on one side of each split. The papers' protocols do not; the model, its
# calibration and the views' importance always do.
group_near_duplicates: true
# Cross-validation folds: for the stage-1 scores of the training images, and for the model's score.
folds: 5

# The multi-task branch's kernels: exp(-d / (width * mean d)), scaled to unit variance in feature
# space. Both constants come from the training images alone.
kernel:
  width: 1
  unit_variance: true
# The C of the stage-1 SVMs; by default the one that validation chose for B_ave, class by class.
stage1_C: null
# Output kernels on the stage-1 scores s: exp(-(s - s')^2 / width). As given, the paper's equation 1.
output_kernel:
  width: 1
  standardise: false

# B: feature kernels only. M: with the other classes' output kernels.
# ave: the average kernel. 2mkl, 1mkl: lp-norm MKL with that p; any p from 1 up works.
# B_tuned and M_tuned: our own, with a search on validation (docs/findings.md). They ignore the
# three settings above, but for kernel.width.
# An M method followed by _shuffled: its negative control, with the other classes' scores shuffled.
# task_kernel, boosting, stacking, chains: other ways to let classes help each other.
# B_auto, M_auto: weights by held-out loss, with nothing to tune (docs/auto.md). linear: a tuned
# linear model on the same views.
methods: [B_ave, B_2mkl, B_1mkl, M_ave, M_2mkl, M_1mkl]
# Your own scikit-learn estimators, which join the comparison in any task (docs/workflow.md):
#   forest: {class: sklearn.ensemble.RandomForestClassifier, parameters: {n_estimators: 300},
#            grid: {min_samples_leaf: [1, 5]}}
estimators: {}
# Each class takes the C with the best validation AP.
Cs: [0.0625, 0.125, 0.25, 0.5, 1, 2, 4, 8, 16]
# The solver stops at this relative duality gap.
tol: 0.001
# voc2009 is the 11-point average precision; voc2010 is the area under the whole curve.
average_precision: voc2009

results:
  # The two methods that the figures and the report compare. If `methods` lacks one of them, the
  # first of its family (M or B) stands in.
  method: M_2mkl
  baseline: B_ave
  # Ask whether classes help each other of those two, as the paper does. Otherwise the method is
  # compared with itself without the second stage.
  paper_comparison: false
  # How many of the strongest relations the graph shows, up to 40.
  relations: 15
  # [source, target] pairs for the rank shifts and the gallery; by default the two strongest.
  pairs: []
  # Ranks in each box of the rank shifts; by default a round number that gives up to 36 boxes.
  group_size: null
  # Print the paper's VOC2009 means under ours, if the classes are VOC's.
  paper_means: false
  # Bootstrap resamples of the test samples, for intervals and Holm's tests; 0 for none.
  resamples: 0
  # Test the strongest relations against a shuffled control, and find their signs and worth.
  check_relations: false
  # Refit M_ave and M_2mkl with their output kernels times each of these factors.
  output_scales: []

# Data with one class a sample runs OBSCURE's experiments instead. Of the keys above they use
# `splits`, `seed` and `folds`; docs/multiclass.md describes the protocol.
multiclass:
  # obscure is the published stochastic solver; obscure_dual solves the same problem faster.
  # auto and linear may be added.
  methods: [average, obscure, obscure_dual, silp, lp_beta]
  # One run for each size. A class with fewer samples, or the size `all`, gives what testing leaves.
  train_per_class: [5, 15, all]
  # This fraction of each class, and one sample at least, is kept for testing. Samples that the largest
  # size leaves over are tested too, up to `test_per_class` (null: no limit).
  test_share: 0.3
  test_per_class: null
  # Settings are chosen on as few folds of the training samples as hold this many.
  validation_items: 300
  Cs: [0.1, 1, 10, 100]
  # The slides' p: at 1, which only `obscure_dual` tries, few kernels are kept; at 2 all are added.
  block_norm: [1.01, 1.05, 1.1, 1.25, 1.5, 2]
  # LP-β maximises the mean of this fraction of the margins, the worst ones.
  nu: [0.1, 0.3, 0.5, 0.7, 0.8, 0.9, 0.95]
  # The relative duality gap at which all but the stochastic solver stop.
  tol: 0.01
  # Its passes over the data: online until no sample needs an update, at most so many; then descent.
  online_epochs: 100
  epochs: 30

# Numbers as targets, and survival. The splits are as for several classes a sample.
regression:
  methods: [auto, linear]

# Measure the samples against only this many of them, so that time and disk grow as their number
# (docs/limits.md). Methods that need exact kernels are then left out. null is exact. auto is exact
# unless that does not fit the limits, or an automatic method meets more than 10,000 samples;
# that method then keeps an exact fit on so many beside the landmarks.
landmarks: auto
# Where the automatic method and `linear` do their matrix work: cpu; cuda, which needs the `gpu`
# extra, and for which a cluster's jobs ask for a GPU; or auto, a GPU if there is one (docs/gpu.md).
device: cpu

model:
  # The method that model.h5 refits on all the data. By default the best on validation; but under
  # `quick` and `compare`, the automatic method (M_auto or auto) if it runs.
  method: null
  # Exact kernels must fit in memory: of more samples than this, it takes a random subsample.
  max_items: 10000

limits:
  # A run is refused if, even on landmarks, a job needs more memory, or the whole more disk.
  # By default the limits are this machine's; on a cluster, give the memory of a compute node.
  memory_gb: null
  disk_gb: null
