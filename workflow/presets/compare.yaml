# Your own data, as in `quick`, and all methods side by side on three splits.
based_on: quick
compare_methods: true
methods: [B_ave, B_2mkl, B_1mkl, M_ave, M_2mkl, M_1mkl, B_tuned, M_tuned, B_auto, M_auto, linear]
results:
  resamples: 1000
  check_relations: true
multiclass:
  methods: [average, obscure, obscure_dual, silp, lp_beta, auto, linear]
