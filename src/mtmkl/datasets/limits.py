"""How large an input may be. Past a limit, the refusal comes before the work."""

MAX_PIXELS = 250_000_000
MAX_TEXT_BYTES = 1_000_000_000
"""A table or label file, after decompression."""
MAX_TABLE_CELLS = 50_000_000
MAX_ARRAY_BYTES = 16_000_000_000
"""All the arrays of one file, in memory."""
MAX_CLASSES = 10_000
MAX_FOLDER_DEPTH = 32
MAX_ARCHIVE_BYTES = 200_000_000_000
MAX_ARCHIVE_MEMBERS = 2_000_000
