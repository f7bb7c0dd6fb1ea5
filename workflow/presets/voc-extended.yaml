# Beyond the paper, on its splits: a tuned second stage, its baselines, and checks of the findings.
based_on: voc
reuse: results/voc
methods: [B_ave, B_2mkl, B_1mkl, M_ave, M_2mkl, M_1mkl, B_tuned, M_tuned, M_2mkl_shuffled,
  M_tuned_shuffled, task_kernel, boosting, stacking, chains]
results:
  method: M_tuned
  paper_comparison: false
  pairs: []
  resamples: 2000
  check_relations: true
  output_scales: [0.1, 0.3, 1, 3, 10, 30]
