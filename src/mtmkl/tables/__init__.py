"""Tables as CSV, Markdown and LaTeX, in which users' text stays text."""
