"""Step 3, roles: what each file, column and array is for."""
