"""One module a figure, with ``tabulate``, a run to a table, and ``draw``, that table to a figure.

A row in `mtmkl.report.registry` gives its caption and says which runs have it.
"""
