"""Distances and kernels."""

from mtmkl.kernels.chi2 import chi2_distances

__all__ = ["chi2_distances"]
