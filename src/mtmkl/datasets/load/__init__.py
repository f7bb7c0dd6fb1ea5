"""Step 1, load: a file's cells, and the types that its format declares. No role is decided."""
