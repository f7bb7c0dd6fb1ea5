"""The steps of a run with one class an item: OBSCURE's experiments."""
