"""Solvers: functions on arrays."""

from mtmkl.solvers.mkl import mkl_path, mkl_paths
from mtmkl.solvers.path import MKLSolution

__all__ = ["MKLSolution", "mkl_path", "mkl_paths"]
