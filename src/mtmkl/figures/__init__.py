"""One module a figure. Each has a function ``draw``: a table in, a matplotlib figure out."""
