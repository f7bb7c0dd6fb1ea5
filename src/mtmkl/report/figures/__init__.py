"""The figures, by shape. For each, NAME(run) gives a table and draw_NAME(table) draws it.

A row in `mtmkl.report.registry` gives its caption and says which runs have it.
"""
