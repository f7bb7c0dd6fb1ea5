"""What the workflow's rules run: each step reads files, calls the library and writes files."""
