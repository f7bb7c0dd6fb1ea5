"""A run's tables, and how they are written: as CSV, Markdown and LaTeX in which text stays text."""
