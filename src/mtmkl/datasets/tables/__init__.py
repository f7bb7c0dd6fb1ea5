"""Tables: from a file to cells, from cells to the roles of columns, labels and numbers."""
