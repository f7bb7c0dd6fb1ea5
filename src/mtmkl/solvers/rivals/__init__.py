"""Other ways to let classes help each other, to compare the second stage with."""
