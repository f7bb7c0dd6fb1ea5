"""OBSCURE, and the multiclass methods that its slides compare it with."""
