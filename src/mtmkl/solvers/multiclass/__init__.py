"""Multiclass MKL: OBSCURE, a dual solver for its objective, and its three baselines.

Throughout, ``kernels`` are m symmetric matrices (n, n) of one floating type, used as given, and
``labels`` are n class numbers from 0, or ``signs`` the same as (n, classes) in {1, −1}. ``p`` is
the norm on the kernel weights.
"""
