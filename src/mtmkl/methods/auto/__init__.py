"""The automatic method; docs/auto.md has its formulas."""
