"""The parts of the page. Each function takes the findings and the files, and returns blocks."""
