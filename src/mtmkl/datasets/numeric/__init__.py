"""Feature tables and precomputed kernels, alone or beside images."""
